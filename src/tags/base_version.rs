//! Tells whether a base's tag has been left behind. Its spelling alone cannot: the publisher of `10.1.59-jre21`
//! rebuilds that tag until `10.1.60-jre21` comes out, and never after.

/// A first number from here on is a year, and from the next a whole date.
const YEAR: u64 = 2000;
const DATE: u64 = 10_000_000;

/// A tag such as `jdk-21.0.4_7-jammy`, in three parts.
#[derive(Debug)]
pub struct BaseVersion<'a> {
    prefix: &'a str,
    /// Never empty.
    numbers: Vec<u64>,
    variant: &'a str,
}

impl<'a> BaseVersion<'a> {
    /// `None` for a tag such as `21-jre` or `1.2`, which goes on to later versions itself. `stated` is the base's own version.
    pub fn of_full(tag: &'a str, stated: &str) -> Option<Self> {
        let version = Self::parse(tag)?;
        let is_full = match version.numbers[..] {
            [first] => first >= DATE,
            [first, update] => first >= DATE || tag == stated || tag.contains(&format!("{first}u{update}")),
            _ => true,
        };
        is_full.then_some(version)
    }

    fn parse(text: &'a str) -> Option<Self> {
        let is_digit = |letter: char| letter.is_ascii_digit();
        let (prefix, mut rest) = text.split_at(text.find(is_digit)?);
        let mut numbers = Vec::new();
        loop {
            let (digits, variant) = rest.split_at(rest.find(|letter| !is_digit(letter)).unwrap_or(rest.len()));
            numbers.push(digits.parse().ok()?);
            // Java 8 is spelled `8u412-b08`.
            let mut joined = [".", "_", "-", "u", "-b"].into_iter().filter_map(|joint| variant.strip_prefix(joint));
            match joined.find(|next| next.starts_with(is_digit)) {
                Some(next) => rest = next,
                None => return Some(Self { prefix, numbers, variant }),
            }
        }
    }

    /// The highest tag of the same variant and the same major version, if that is higher than this one.
    pub fn successor<'t>(&self, listed: &'t [String]) -> Option<&'t str> {
        let parsed = listed.iter().filter_map(|tag| Some((BaseVersion::parse(tag)?, tag.as_str())));
        let later = parsed
            .filter(|(other, _)| (other.prefix, other.variant) == (self.prefix, self.variant) && self.is_before(other));
        later.max_by(|one, other| one.0.numbers.cmp(&other.0.numbers)).map(|(_, tag)| tag)
    }

    /// The tag that follows this one's major version. Some publishers give a new version no other.
    pub fn major_tag(&self) -> Option<String> {
        let major = self.numbers.first().filter(|_| self.numbers.len() > 1)?;
        Some(format!("{}{major}{}", self.prefix, self.variant))
    }

    /// Whether a base that states this version is a later one of the same line.
    pub fn is_before_stated(&self, stated: &str) -> bool {
        BaseVersion::parse(stated).is_some_and(|other| other.numbers.len() > 1 && self.is_before(&other))
    }

    /// `1.2.3-4` is one build of `1.2.3`, and no successor.
    fn is_before(&self, other: &BaseVersion<'_>) -> bool {
        let line = |numbers: &[u64]| numbers.first().map(|&first| if first >= DATE { DATE } else { first.min(YEAR) });
        line(&self.numbers) == line(&other.numbers)
            && other.numbers > self.numbers
            && !other.numbers.starts_with(&self.numbers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_higher_version_of_the_same_line_and_variant_leaves_a_tag_behind() {
        for (tag, listed, expected) in [
            ("10.1.59-jre21", "10.1.9-jre21 10.1.60-jre21 10.1.61-jre21", Some("10.1.61-jre21")),
            ("10.1.59-jre21", "10.1-jre21 10.1.59-jre21 10.1.60-jre17 11.0.1-jre21 10.1.60-rc1-jre21", None),
            ("21.0.4_7-jre", "21-jre 21.0.5_11-jre 22.0.1_8-jre", Some("21.0.5_11-jre")),
            ("8u412-b08-jre", "8u422-b05-jre", Some("8u422-b05-jre")),
            ("8u412", "8u422", Some("8u422")),
            ("20.15.1", "20.16.0", Some("20.16.0")),
            ("1.20-2", "1.20-3", Some("1.20-3")),
            ("1.2.3", "1.2.3-4 latest 99999999999999999999999", None),
            ("jammy-20240808", "jammy-20240911 noble-20241011", Some("jammy-20240911")),
            ("2025.12.0", "2026.01.0", Some("2026.01.0")),
            ("7.1", "7.2", Some("7.2")),
            ("3.19", "3.19.1 3.20", None),
            ("21-jre", "21.0.5_11-jre 25-jre", None),
            ("latest", "1.2.3", None),
        ] {
            let listed: Vec<String> = listed.split(' ').map(str::to_owned).collect();
            let successor = BaseVersion::of_full(tag, "7.1").and_then(|version| version.successor(&listed));
            assert_eq!(successor, expected, "{tag}");
        }
    }

    #[test]
    fn the_major_tag_counts_only_where_its_base_states_a_higher_version() {
        let version = BaseVersion::of_full("1.1.2-jre", "").unwrap();
        assert_eq!(version.major_tag().as_deref(), Some("1-jre"));
        let stated = ["1.1.3", "1.1.2", "1.1.1", "1abc23def456"];
        assert_eq!(stated.map(|stated| version.is_before_stated(stated)), [true, false, false, false]);
    }
}
