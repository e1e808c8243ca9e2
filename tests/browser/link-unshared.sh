#!/bin/sh
# Links as a program would that turned on atomics and forgot the flags for shared memory.
for word; do
    shift
    case "$word" in --shared-memory | --import-memory | --export=__tls_* | --export=__wasm_init_tls) ;; *) set -- "$@" "$word" ;; esac
done
exec rust-lld "$@"
