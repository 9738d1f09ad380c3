#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| architect::fuzz::upgrades::advisories(data, &mut Default::default()));
