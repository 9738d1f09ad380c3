//! Copies a finished deflate stream so that more blocks can follow it.
//!
//! A stream ends with the block whose first bit is set. The stream is inflated block by block to find that bit and
//! clear it, and is then padded to a whole byte with an empty stored block.

use std::io::Read;

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_HAS_MORE_INPUT, TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{BlockBoundaryState, DecompressorOxide, decompress};

use crate::input::bundle::damaged;
use crate::support::error::Result;
use crate::support::spool::fill;

/// How far back a deflate stream can refer.
const WINDOW: usize = 32 * 1024;
/// With output that does not wrap, a reference to before the stream's start is an error. That matters: in the joined
/// stream it would find other bytes there.
const FLAGS: u32 =
    TINFL_FLAG_HAS_MORE_INPUT | TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF | TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY;
/// The length of an empty stored block, and its complement.
pub const EMPTY_STORED_LENGTH: [u8; 4] = [0, 0, 0xff, 0xff];

pub struct Splicer {
    input: Vec<u8>,
    output: Vec<u8>,
}

impl Splicer {
    pub fn new(chunk: usize) -> Self {
        Self { input: vec![0; 1 + chunk], output: vec![0; WINDOW + chunk] }
    }

    /// Gives `emit` the open-ended stream and `observe` what it inflates to. Returns the unused bits of its last byte.
    pub fn splice(
        &mut self,
        mut stream: impl Read,
        mut emit: impl FnMut(&[u8]) -> Result<()>,
        mut observe: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<u8> {
        let Self { input, output } = self;
        let mut decoder = DecompressorOxide::new();
        let mut filled = fill(&mut stream, input)?;
        let (mut consumed, mut produced) = (0, 0);
        let mut boundary = Some(BlockBoundaryState::default());
        let mut in_last_block = false;

        let spare_bits = loop {
            if consumed == filled && filled > 0 {
                // The next block may start in the last byte, so that byte is held back.
                emit(&input[..filled - 1])?;
                input[0] = input[filled - 1];
                consumed = 1;
                filled = 1 + fill(&mut stream, &mut input[1..])?;
            }
            let exhausted = consumed == filled;
            if let Some(mut state) = boundary.take() {
                let (index, flag) = match state.num_bits {
                    0 if exhausted => return Err(damaged("its compressed data is cut off")),
                    0 => (consumed, 1),
                    spare => (consumed - 1, 1 << (8 - spare)),
                };
                in_last_block = input[index] & flag != 0;
                input[index] &= !flag;
                if in_last_block && state.num_bits > 0 {
                    // The decoder has read that bit already. It too must see it cleared, to stop at the block's end.
                    state.bit_buf &= !1;
                    decoder = DecompressorOxide::from_block_boundary_state(&state);
                }
            }
            if produced == output.len() {
                output.copy_within(produced - WINDOW.., 0);
                produced = WINDOW;
            }
            let (status, read, written) = decompress(&mut decoder, &input[consumed..filled], output, produced, FLAGS);
            observe(&output[produced..produced + written])?;
            consumed += read;
            produced += written;
            match status {
                TINFLStatus::BlockBoundary => boundary = decoder.block_boundary_state(),
                TINFLStatus::NeedsMoreInput if exhausted => return Err(damaged("its compressed data is cut off")),
                TINFLStatus::NeedsMoreInput | TINFLStatus::HasMoreOutput => {}
                _ => return Err(damaged("its compressed data is not valid deflate")),
            }
            if let Some(end) = boundary.as_ref().filter(|_| in_last_block) {
                break end.num_bits;
            }
        };

        // Zeroed, the spare bits are the three header bits of a stored block, which may spill into one more byte.
        input[consumed - 1] &= 0xff >> spare_bits;
        emit(&input[..consumed])?;
        if matches!(spare_bits, 1 | 2) {
            emit(&[0])?;
        }
        if spare_bits > 0 {
            emit(&EMPTY_STORED_LENGTH)?;
        }
        Ok(spare_bits)
    }
}
