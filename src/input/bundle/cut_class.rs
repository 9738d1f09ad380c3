//! Tells a class file that ends before its own structure does.

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];
/// The magic number and the version.
const HEAD_BYTES: usize = 8;

/// Of a bare head, or of what is not understood, nothing is concluded.
pub fn is_cut_off(class: &[u8]) -> bool {
    match class.split_at_checked(HEAD_BYTES) {
        None => MAGIC.iter().zip(class).all(|(expected, found)| expected == found),
        Some((head, body)) => head.starts_with(&MAGIC) && !body.is_empty() && Rest(body).walk().is_none(),
    }
}

/// Each step gives `None` where the bytes end too soon.
struct Rest<'a>(&'a [u8]);

impl Rest<'_> {
    fn walk(&mut self) -> Option<()> {
        let (count, mut index) = (self.number(2)?, 1);
        while index < count {
            let tag = self.number(1)?;
            let size = match tag {
                1 => self.number(2)?,
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                3 | 4 | 9..=12 | 17 | 18 => 4,
                5 | 6 => 8,
                // A later Java may have more kinds of constants.
                _ => return Some(()),
            };
            self.skip(size)?;
            index += if size == 8 && tag != 1 { 2 } else { 1 };
        }
        // The flags, the class and its superclass.
        self.skip(6)?;
        let interfaces = self.number(2)?;
        self.skip(2 * interfaces)?;
        // The fields, then the methods.
        self.members()?;
        self.members()?;
        self.attributes()
    }

    fn members(&mut self) -> Option<()> {
        (0..self.number(2)?).try_for_each(|_| self.skip(6).and_then(|()| self.attributes()))
    }

    fn attributes(&mut self) -> Option<()> {
        (0..self.number(2)?).try_for_each(|_| {
            self.skip(2)?;
            let size = self.number(4)?;
            self.skip(size)
        })
    }

    fn number(&mut self, size: usize) -> Option<usize> {
        Some(self.0.split_off(..size)?.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    }

    fn skip(&mut self, size: usize) -> Option<()> {
        self.0.split_off(..size).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_cut_off_wherever_it_ends_too_soon() {
        let pool = b"\xca\xfe\xba\xbe\0\0\0\x3d\0\x05\x01\0\x01A\x05longlong\x07\0\x01";
        let rest = b"\0\x21\0\x04\0\x04\0\0\0\0\0\x01\0\x09\0\x01\0\x01\0\x01\0\x01\0\0\0\x02ab\0\0";
        let class = [&pool[..], rest].concat();
        let passed: Vec<usize> = (1..=class.len()).filter(|&end| !is_cut_off(&class[..end])).collect();
        assert_eq!(passed, [HEAD_BYTES, class.len()]);
        assert!(!is_cut_off(b"1.2.3"));
    }
}
