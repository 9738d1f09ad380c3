//! Chooses the classes of an archive without running any: those that the main class, or a file that names classes, leads to.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;

use crate::input::bundle::{Content, Jar};
use crate::input::class_file::{constant_texts, is_ordinary_class};
use crate::support::error::{Result, input};
use crate::support::{limits, text};

/// The JDK's own classes are not read, so only those that a jar names are added to the JDK's list.
const JDK_PACKAGES: [&str; 6] = ["java/", "javax/", "jdk/", "sun/", "org/w3c/", "org/xml/"];
const SETTINGS_FILES: [&str; 7] = [".factories", ".imports", ".handlers", ".properties", ".xml", ".yml", ".yaml"];

/// Classes by number, each with those that it names.
#[derive(Default)]
struct Graph {
    numbers: HashMap<String, u32>,
    /// `None` until the class is read.
    named: Vec<Option<Vec<u32>>>,
    bytes: u64,
}

/// Sorted, as a class list spells them.
pub fn reachable(jars: &[Content], main_class: &str) -> Result<Vec<String>> {
    let mut graph = Graph::default();
    // Twice over the jars, so that only one is open at a time.
    for jar in jars {
        let Some(jar) = Jar::open(jar)? else { continue };
        for name in jar.names().filter_map(class_of) {
            graph.add(name)?;
        }
    }
    let mut ahead = graph.named_in([main_class], false)?;
    for jar in jars {
        let Some(mut jar) = Jar::open(jar)? else { continue };
        for name in jar.names().map(str::to_owned).collect::<Vec<_>>() {
            if let Some(&number) = class_of(&name).and_then(|class| graph.numbers.get(class)) {
                // The first on the class path wins.
                if graph.named[number as usize].is_none() {
                    let class = graph.read(&mut jar, &name)?;
                    graph.named[number as usize] = Some(graph.named_in(constant_texts(&class), true)?);
                }
            } else if name.starts_with("META-INF/services/") || SETTINGS_FILES.iter().any(|it| name.ends_with(it)) {
                let settings = graph.read(&mut jar, &name)?;
                ahead.extend(graph.named_in([&*String::from_utf8_lossy(&settings)], false)?);
            }
        }
    }
    // Spring finds the application's components by looking through the main class's package.
    if let Some(package) = main_class.rsplit_once('.').map(|(package, _)| package.replace('.', "/") + "/")
        && graph.numbers.contains_key("org/springframework/context/annotation/ComponentScan")
    {
        ahead.extend(graph.numbers.iter().filter(|(name, _)| name.starts_with(&package)).map(|(_, number)| number));
    }
    let mut reached = BTreeSet::new();
    while let Some(number) = ahead.pop() {
        if reached.insert(number) {
            ahead.extend(graph.named[number as usize].iter().flatten());
        }
    }
    let names = graph.numbers.into_iter().filter(|(_, number)| reached.contains(number)).map(|(name, _)| name);
    Ok(names.collect::<BTreeSet<_>>().into_iter().collect())
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "/._$".contains(letter)
}

/// Other names could be read as something else in a class list.
fn class_of(entry: &str) -> Option<&str> {
    let is_plain = is_ordinary_class(entry) && entry.len() <= limits::PATH_BYTES && entry.chars().all(is_in_name);
    entry.strip_suffix(".class").filter(|_| is_plain)
}

impl Graph {
    fn add(&mut self, name: &str) -> Result<u32> {
        if self.named.len() >= limits::CDS_CLASSES {
            return Err(input!("the jars have more than the limit of {} classes", limits::CDS_CLASSES));
        }
        Ok(*self.numbers.entry(name.to_owned()).or_insert_with(|| {
            self.named.push(None);
            self.named.len() as u32 - 1
        }))
    }

    /// As much as can be read: what is passed over only starts more slowly.
    fn read(&mut self, jar: &mut Jar<'_>, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let _ = jar.entry(name).map(|entry| entry.take(limits::CDS_FILE_BYTES).read_to_end(&mut bytes));
        self.bytes += bytes.len() as u64;
        if self.bytes > limits::CDS_READ_BYTES {
            return Err(input!("the classes are larger than the limit of {}", text::size(limits::CDS_READ_BYTES)));
        }
        Ok(bytes)
    }

    /// A name may stand alone, in a descriptor such as `(ILa/B;)V`, or with dots for `Class.forName`.
    fn named_in<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>, with_jdk: bool) -> Result<Vec<u32>> {
        let mut found = Vec::new();
        for text in texts {
            let is_of_jdk = with_jdk && JDK_PACKAGES.iter().any(|package| text.starts_with(package));
            if is_of_jdk && text.len() <= limits::PATH_BYTES && text.chars().all(|it| is_in_name(it) && it != '.') {
                found.push(self.add(text)?);
            }
            for word in text.split(|letter| !is_in_name(letter)).filter(|word| !word.is_empty()) {
                let described = word.trim_start_matches(|letter| "BCDFIJSZ".contains(letter)).strip_prefix('L');
                let dotted = word.contains('.').then(|| word.replace('.', "/"));
                let spellings = [Some(word), described, dotted.as_deref()];
                found.extend(spellings.into_iter().flatten().filter_map(|name| self.numbers.get(name)));
            }
        }
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }
}
