#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| architect::fuzz::artifact(data, &mut Default::default()));
