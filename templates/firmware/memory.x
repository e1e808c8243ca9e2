/* A modest Cortex-M4 part, within what QEMU's mps2-an386 provides. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 512K
  RAM   : ORIGIN = 0x20000000, LENGTH = 128K
}
