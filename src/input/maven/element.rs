//! Maven's XML files as trees. A fault is told by its line alone: the parser's own messages quote the text, and the
//! usual fault in `settings.xml` is a password with `&` or `<` in it.

use xml::common::Position;
use xml::reader::{self, ErrorKind, ParserConfig, XmlEvent};

use crate::support::error::{Error, Result, input};
use crate::support::limits;

/// It has no `Debug`: some texts are secrets.
#[derive(Default)]
pub struct Element {
    pub name: String,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    /// The document's top element, which must have the name `root`.
    pub fn parse(bytes: &[u8], root: &str) -> Result<Self> {
        // An editor that saves a file with a BOM leaves its declaration as it was.
        let config = ParserConfig::new().ignore_invalid_encoding_declarations(true);
        let config = config.cdata_to_characters(true).whitespace_to_characters(true);
        let (mut current, mut parents) = (Self::default(), Vec::new());
        for event in config.max_attributes(limits::XML_ATTRIBUTES).create_reader(bytes) {
            match event.map_err(|error| malformed(&error))? {
                XmlEvent::Doctype { .. } => {
                    return Err(input!("it has a DOCTYPE, which Maven's files do not. Remove it."));
                }
                XmlEvent::StartElement { .. } if parents.len() == limits::XML_DEPTH => {
                    return Err(input!("it is nested deeper than the limit of {} elements.", limits::XML_DEPTH));
                }
                XmlEvent::StartElement { name, .. } => {
                    parents.push(std::mem::replace(&mut current, Self { name: name.local_name, ..Self::default() }));
                }
                XmlEvent::EndElement { .. } => {
                    let child = std::mem::replace(&mut current, parents.pop().unwrap_or_default());
                    if parents.is_empty() && child.name == root {
                        return Ok(child);
                    }
                    current.children.push(child);
                }
                XmlEvent::Characters(text) => current.text.push_str(&text),
                _ => {}
            }
        }
        Err(input!("it has no whole <{root}> element. Check that it is Maven's file."))
    }

    /// The elements at a path such as `mirrors/mirror`.
    pub fn all(&self, path: &str) -> Vec<&Self> {
        path.split('/').fold(vec![self], |found, name| {
            found.into_iter().flat_map(|parent| &parent.children).filter(|child| child.name == name).collect()
        })
    }

    /// Empty where there is no such element.
    pub fn text_at(&self, path: &str) -> &str {
        self.all(path).first().map_or("", |element| element.text.trim())
    }
}

fn malformed(error: &reader::Error) -> Error {
    let line = error.position().row + 1;
    match error.kind() {
        ErrorKind::Utf8(_) | ErrorKind::Io(_) => {
            input!("on line {line} or soon after, it is not in its encoding. Save the file as UTF-8.")
        }
        _ => input!(
            "line {line} is not well-formed XML. Close each element, write & as &amp; and < as &lt;, declare each \
             prefix such as xsi, and put no -- in a comment and nothing before <?xml."
        ),
    }
}
