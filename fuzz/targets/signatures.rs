#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| architect::fuzz::signatures(data, &mut Default::default()));
