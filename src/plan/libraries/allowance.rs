//! Keeps the work of searching a file in proportion to its size, so that a small zip bomb is given up soon.

use crate::support::limits;

/// Counts in unpacked bytes.
pub struct Allowance {
    /// What is left of the present file's own share.
    own: u64,
    /// What is left for all files together, beyond their shares.
    reserve: u64,
}

impl Allowance {
    pub fn new() -> Self {
        Self { own: 0, reserve: limits::SCAN_RESERVE_BYTES }
    }

    /// What the last file did not use is not passed on.
    pub fn begin_file(&mut self, size: u64) {
        self.own = size.saturating_mul(limits::SCAN_EXPANSION);
    }

    /// Whether there was that much left.
    pub fn take(&mut self, bytes: u64) -> bool {
        let Some(reserve) = self.reserve.checked_sub(bytes.saturating_sub(self.own)) else { return false };
        (self.own, self.reserve) = (self.own.saturating_sub(bytes), reserve);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_small_files_share_one_reserve_and_each_keeps_its_own_share() {
        let mut allowance = Allowance::new();
        allowance.begin_file(1 << 30);
        allowance.begin_file(10);
        assert!(allowance.take(limits::SCAN_RESERVE_BYTES + 1000) && !allowance.take(1));
        allowance.begin_file(10);
        assert!(!allowance.take(1001) && allowance.take(1000));
    }
}
