//! Checks the joiner against zlib-rs, which shares no code with the decoder that finds the block boundaries.
//! The property tests and the fuzzer both use it.

use std::io::Read;

use super::gzip::Joiner;
use super::splice::Splicer;
use crate::support::digest::{Digest, Hashed};
use crate::support::error::Result;

#[derive(Debug)]
pub enum Piece {
    Compress(Vec<u8>),
    Store(Vec<u8>),
    Splice { stream: Vec<u8>, content: Vec<u8> },
}

/// Panics unless the joined pieces are one gzip member of their content. Gives each spliced stream's spare bits.
pub fn join(pieces: &[Piece], chunk: usize) -> Result<Vec<u8>> {
    let (mut joined, mut expected, mut spare_bits) = (Vec::new(), Vec::new(), Vec::new());
    let emit = |bytes: &[u8]| {
        joined.extend_from_slice(bytes);
        Ok(())
    };
    let mut joiner = Joiner::new(emit, Splicer::new(chunk))?;
    for piece in pieces {
        match piece {
            Piece::Compress(content) => joiner.compress(content)?,
            Piece::Store(content) => joiner.store(content)?,
            Piece::Splice { stream, content } => {
                spare_bits
                    .push(joiner.splice(&stream[..], content.len() as u64, crc32fast::hash(content), |_| Ok(()))?);
            }
        }
        let (Piece::Compress(content) | Piece::Store(content) | Piece::Splice { content, .. }) = piece;
        expected.extend_from_slice(content);
    }
    assert_eq!(joiner.finish()?, Digest::of(&expected));

    let mut first_member = flate2::bufread::GzDecoder::new(&joined[..]);
    let mut inflated = Vec::new();
    first_member.read_to_end(&mut inflated).expect("the joined stream is valid gzip");
    assert!(inflated == expected, "the joined stream holds other bytes");
    assert!(first_member.into_inner().is_empty(), "bytes follow the first member");
    Ok(spare_bits)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::io::Write;
    use std::process::{Command, Stdio};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn deflated(content: Vec<u8>, level: u32, flush_every: usize) -> Piece {
        let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::new(level));
        for (index, part) in content.chunks(flush_every).enumerate() {
            if index > 0 {
                encoder.flush().unwrap();
            }
            encoder.write_all(part).unwrap();
        }
        Piece::Splice { stream: encoder.finish().unwrap(), content }
    }

    /// From one repeated byte to noise, so that stored, fixed and dynamic blocks all occur.
    fn content(length: usize, alphabet: u64, mut state: u64) -> Vec<u8> {
        let mut next = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            ((state >> 33) % alphabet) as u8
        };
        (0..length).map(|_| next()).collect()
    }

    fn piece() -> impl Strategy<Value = Piece> {
        let length = prop_oneof![1 => Just(0), 6 => 1..600usize, 2 => 600..200_000usize];
        let flush_every = prop_oneof![Just(usize::MAX), 200..5000usize];
        (length, 1..=256u64, any::<u64>(), 0..=9u32, flush_every, 0..7u8).prop_map(
            |(length, alphabet, seed, level, flush_every, kind)| {
                let content = content(length, alphabet, seed);
                match kind {
                    0 => Piece::Compress(content),
                    1 => Piece::Store(content),
                    2 => {
                        Piece::Splice { stream: miniz_oxide::deflate::compress_to_vec(&content, level as u8), content }
                    }
                    _ => deflated(content, level, flush_every),
                }
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_pieces_join_into_one_member(
            pieces in prop::collection::vec(piece(), 0..8),
            chunk in prop_oneof![1..20usize, Just(crate::support::spool::CHUNK)],
        ) {
            join(&pieces, chunk).unwrap();
        }

        #[test]
        fn a_stream_that_is_cut_off_is_refused(length in 0..3000usize, level in 0..=9u32, cut in 1..3000usize) {
            let Piece::Splice { mut stream, content } = deflated(content(length, 20, 1), level, usize::MAX) else { panic!() };
            stream.truncate(stream.len().saturating_sub(cut));
            let refusal = join(&[Piece::Splice { stream, content }], 7).unwrap_err();
            prop_assert!(refusal.message.contains("cut off"));
        }
    }

    #[test]
    fn streams_of_every_level_end_at_every_bit_offset() {
        for level in 0..=9 {
            let pieces: Vec<Piece> =
                (0..200).map(|length| deflated(content(length, 200, 7), level, usize::MAX)).collect();
            let pieces: Vec<Piece> = pieces
                .into_iter()
                .chain((0..200).map(|length| deflated(content(length, 5, length as u64), level, usize::MAX)))
                .collect();
            let offsets: BTreeSet<u8> = join(&pieces, 64).unwrap().into_iter().collect();
            assert_eq!(offsets.len(), if level == 0 { 1 } else { 8 }, "level {level}");
        }
    }

    #[test]
    fn a_stream_that_refers_to_before_its_start_is_refused() {
        // A fixed block: copy three bytes from distance one, then end.
        let piece = Piece::Splice { stream: vec![0x03, 0x02, 0x00], content: vec![0; 3] };
        assert!(join(&[Piece::Store(vec![9]), piece], 64).unwrap_err().message.contains("not valid deflate"));
    }

    #[test]
    fn streams_made_by_gzip_itself_join() {
        let by_gzip = |level: u64| {
            let content = content(40_000 + level as usize, 12, level);
            let mut gzip = Command::new("gzip")
                .arg(format!("-n{level}"))
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            gzip.stdin.take().unwrap().write_all(&content).unwrap();
            let member = gzip.wait_with_output().unwrap().stdout;
            Piece::Splice { stream: member[10..member.len() - 8].to_vec(), content }
        };
        assert_eq!(join(&(1..=9).map(by_gzip).collect::<Vec<_>>(), 1000).unwrap().len(), 9);
    }
}
