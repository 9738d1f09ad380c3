//! Reads the tables of a config file, and tells each fault with its line.

use std::collections::BTreeMap;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keys::{BUILD_COMMANDS, FLAGS_ONLY, FLEET_COMMANDS, IMAGES, Key, Shape, keys_of};
use crate::support::error::{Result, input};
use crate::support::problems::{Problems, Severity};
use crate::support::{key_text, limits};

pub const FLEET_EXAMPLE: &str =
    "Start each group with a line [[fleet]], and below it write images = [\"registry.example/shop/*\"].";

#[derive(Debug, Default)]
pub struct ConfigFile {
    pub build: Option<Group>,
    pub fleet: Vec<Group>,
}

/// One table.
#[derive(Debug, Default)]
pub struct Group {
    pub line: usize,
    pub images: Vec<String>,
    /// One for each time that a flag would be given.
    pub flags: Vec<(String, Option<String>)>,
}

struct Reader<'a> {
    text: &'a str,
    /// Those of the table that is being read.
    keys: BTreeMap<String, Key>,
    problems: Problems,
}

pub fn parse(name: &str, text: &str) -> Result<ConfigFile> {
    if text.len() as u64 > limits::METADATA_BYTES {
        return Err(input!(
            "{name} is larger than the limit of 256 KiB. Put long lists of images in files, with `list`."
        ));
    }
    let (mut reader, mut file) =
        (Reader { text, keys: BTreeMap::new(), problems: Problems::default() }, ConfigFile::default());
    reader.problems.locate_in(name, "");
    match DeTable::parse(text) {
        // The message alone, since the line itself may hold a secret.
        Err(error) => {
            reader.fault(error.span().map_or(0, |it| it.start), "", format!("this is not TOML: {}.", error.message()))
        }
        Ok(document) => {
            for (key, value) in document.get_ref() {
                let is_build = key.get_ref() == "build";
                reader.keys = keys_of(if is_build { BUILD_COMMANDS } else { FLEET_COMMANDS });
                let read = match value.get_ref().as_array() {
                    None if is_build => reader.group(value).map(|table| file.build = Some(table)),
                    Some(all) if key.get_ref() == "fleet" => {
                        all.iter().map(|table| reader.group(table)).collect::<Option<_>>().map(|all| file.fleet = all)
                    }
                    _ => None,
                };
                if read.is_none() {
                    reader.fault(key.span().start, "", "put each key below a line [build] or [[fleet]].".to_owned());
                }
            }
        }
    }
    if file.fleet.len() > limits::GROUPS {
        reader.problems.refuse(format!("{name} has more than the limit of {} groups. Join some.", limits::GROUPS));
    }
    reader.problems.finish(Some(file))
}

impl Reader<'_> {
    fn place(&self, offset: usize) -> (usize, usize) {
        let before = self.text.get(..offset).unwrap_or(self.text);
        (before.matches('\n').count() + 1, before.chars().rev().take_while(|letter| *letter != '\n').count() + 1)
    }

    fn fault(&mut self, offset: usize, key: &str, message: String) {
        self.problems.add_at(Severity::Error, key, Some(self.place(offset)), message);
    }

    /// `None` if it is no table.
    fn group(&mut self, table: &Spanned<DeValue<'_>>) -> Option<Group> {
        let (start, faults) = (table.span().start, self.problems.count());
        let mut group = Group { line: self.place(start).0, ..Group::default() };
        for (key, value) in table.get_ref().as_table()? {
            let name = key.get_ref().as_ref();
            match self.values(name, value.get_ref()) {
                Ok(values) if name == IMAGES => group.images.extend(values.into_iter().flatten()),
                Ok(values) => group.flags.extend(values.into_iter().map(|value| (name.to_owned(), value))),
                Err(message) => self.fault(key.span().start, name, message),
            }
        }
        let has = |key: &str| group.flags.iter().any(|(name, _)| name == key);
        if self.keys.contains_key(IMAGES) && self.problems.count() == faults && group.images.is_empty() && !has("list")
        {
            self.fault(start, "", "this group names no image. Give it the key `images`.".to_owned());
        }
        // Else the file would say one thing for each release of Architect.
        if has("refresh") && !has("builder-version") {
            self.fault(start, "", "in a file, `refresh` needs the key `builder-version`. Add it.".to_owned());
        }
        Some(group)
    }

    fn values(&self, name: &str, value: &DeValue<'_>) -> Result<Vec<Option<String>>, String> {
        let Key { shape, choices, .. } = self.keys.get(name).ok_or_else(|| self.unknown(name))?;
        let wrong = || format!("write {}.", shape.describe());
        let text = |value: &DeValue<'_>| match value.as_str().ok_or_else(wrong)? {
            text if key_text::is_pasted(text) => {
                Err("it holds a key itself. Give the path of the key's file.".to_owned())
            }
            text if url::Url::parse(text).is_ok_and(|url| url.password().is_some()) => {
                Err("it holds a password. Take the login out of the URL.".to_owned())
            }
            text if !choices.is_empty()
                && !text.split(',').all(|word| choices.iter().any(|it| it.eq_ignore_ascii_case(word))) =>
            {
                Err(format!("choose among {}.", choices.join(", ")))
            }
            text => Ok(text.to_owned()),
        };
        let texts = match (shape, value) {
            (Shape::Switch, DeValue::Boolean(is_on)) => return Ok(Vec::from_iter(is_on.then_some(None))),
            (Shape::Boolean | Shape::Kind, DeValue::Boolean(value)) => vec![value.to_string()],
            (Shape::Number, DeValue::Integer(number)) => vec![number.to_string()],
            (Shape::Repeated | Shape::List, DeValue::Array(all)) => {
                all.iter().map(|item| text(item.get_ref())).collect::<Result<_, _>>()?
            }
            (Shape::Text | Shape::Kind | Shape::Repeated | Shape::List, _) => vec![text(value)?],
            _ => return Err(wrong()),
        };
        Ok(if *shape == Shape::List { vec![Some(texts.join(","))] } else { texts.into_iter().map(Some).collect() })
    }

    fn unknown(&self, name: &str) -> String {
        if FLAGS_ONLY.contains(&name) {
            return format!("this holds for the whole run, so give it as the flag --{name}.");
        }
        let typed = name.trim_start_matches('-').to_lowercase().replace('_', "-");
        let (distance, nearest) = self.keys.keys().map(|key| (strsim::osa_distance(key, &typed), key)).min().unzip();
        match nearest.filter(|key| distance <= Some(key.len().div_ceil(3))) {
            Some(key) => format!("there is no such key. Did you mean `{key}`?"),
            None => "there is no such key. `architect schema config` lists them.".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        parse("fleet.toml", text).unwrap_err().message
    }

    #[test]
    fn each_key_stands_for_its_flag() {
        let text = "# Canary\n[[fleet]]\nimages = 'a'\n\n[[fleet]]\nimages = ['b', 'c']\nexclude = ['x', 'y']\njobs = 4\n\
                    tags = ['latest', 'major']\nno-cds = true\ndry-run = false\ntls-verify = false\n";
        let groups = parse("fleet.toml", text).unwrap().fleet;
        assert_eq!(
            Vec::from_iter(groups.iter().map(|it| (it.line, it.images.join(" ")))),
            [(2, "a".into()), (5, "b c".into())]
        );
        let flags = groups[1].flags.iter().map(|(key, value)| format!("{key} {}", value.as_deref().unwrap_or("-")));
        assert_eq!(
            Vec::from_iter(flags),
            ["exclude x", "exclude y", "jobs 4", "no-cds -", "tags latest,major", "tls-verify false"]
        );
    }

    #[test]
    fn a_fault_is_told_with_its_line_and_its_remedy() {
        for (line, expected) in [
            ("only_base = 'x'", "line 3, column 1: only_base: there is no such key. Did you mean `only-base`?"),
            ("exlude = 'x'", "Did you mean `exclude`?"),
            ("password = 's3cret'", "line 3, column 1: password: there is no such key. `architect schema config`"),
            ("events = 'https://a:s3cret@b'", "give it as the flag --events"),
            ("builder-version = 1.10", "builder-version: write a text in quotes"),
            ("refresh = 'yes'", "write true or false"),
            ("refresh = true", "line 1, column 1: in a file, `refresh` needs the key `builder-version`"),
            ("from = s3cret", "line 3, column 8: this is not TOML"),
            ("[bild]", "line 3, column 2: put each key below a line [build] or [[fleet]]"),
            ("[build]\nimages = 'a'", "line 4, column 1: images: there is no such key"),
            ("[build]\nmaven-repo = 'https://a:s3cret@b'", "it holds a password"),
        ] {
            let message = refusal(&format!("[[fleet]]\nimages = ['a']\n{line}\n"));
            assert!(message.contains(expected) && !message.contains("s3cret"), "{message}");
        }
        assert!(refusal("[fleet]\nimages = ['a']").contains("[[fleet]]"));
        assert!(refusal("[[fleet]]\nimages = []").contains("names no image"));
    }
}
