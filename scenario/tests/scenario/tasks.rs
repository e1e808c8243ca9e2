//! What the task kinds compute.

use crate::*;

#[apply(contract)]
fn values_match_known_answers() {
    let value = |changes| expected_value(&setup(changes).tasks, 0).unwrap();
    assert_eq!(value("tasks.kind=primes tasks.size=10000"), "1229 primes in 0..10000");
    // The digest of 1024 zero bytes.
    assert_eq!(
        value("tasks.kind=sha256 tasks.size=1"),
        "5f70bf18a086007016e948b04aed3b82103a36bea41755b6cddfaf10ace3c6ef"
    );
}

#[apply(contract)]
fn tiles_make_the_same_picture_however_many_there_are() {
    let picture = |count: u32| {
        let model = played(&setup(&format!("tasks.size=8 tasks.count={count}")));
        let mut pixels = vec![None; (PICTURE_WIDTH * PICTURE_HEIGHT) as usize];
        for PlacedTile { tile, .. } in model.tiles() {
            assert_eq!(tile.shades.len() as u32, tile.width * tile.height);
            for (n, &shade) in (0..).zip(&tile.shades) {
                let pixel = (tile.y + n / tile.width) * PICTURE_WIDTH + tile.x + n % tile.width;
                assert_eq!(pixels[pixel as usize].replace(shade), None, "tiles overlap");
            }
        }
        pixels.into_iter().collect::<Option<Vec<u8>>>().expect("tiles leave a gap")
    };
    let whole = picture(1);
    assert!(
        whole[0] > 0 && whole[(PICTURE_HEIGHT / 2 * PICTURE_WIDTH + PICTURE_WIDTH * 2 / 3) as usize] == 0
    );
    assert!([2, 7, 48, 1009].into_iter().all(|count| picture(count) == whole));
}

#[apply(contract)]
fn the_seed_decides_sizes_and_failures() {
    let values = |seed: u32| {
        let changes = "tasks.kind=primes tasks.size=10 tasks.count=1000 tasks.spread_percent=50 tasks.failure_percent=25";
        let tasks = setup(&format!("{changes} tasks.seed={seed}")).tasks;
        (0..tasks.count).map(|index| expected_value(&tasks, index)).collect::<Vec<_>>()
    };
    let first = values(1);
    assert!(first == values(1) && first != values(2));
    assert!((200..300).contains(&first.iter().filter(|value| value.is_err()).count()));
    let ends =
        first.iter().flatten().map(|value| value.rsplit('.').next().unwrap().parse::<u32>().unwrap() % 1000);
    assert_eq!((ends.clone().min(), ends.max()), (Some(5), Some(15)));
}
