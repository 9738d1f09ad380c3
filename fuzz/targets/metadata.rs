#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| architect::fuzz::metadata(data, &mut Default::default()));
