#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| architect::fuzz::upgrades::classes(data, &mut Default::default()));
