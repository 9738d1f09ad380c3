//! Reads `settings.xml` into a tree. A fault is told by its line alone: the parser's own messages quote the text, and
//! the usual fault is a password with `&` or `<` in it.

use encoding_rs::Encoding;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

use crate::support::error::{Result, input};
use crate::support::{limits, text};

/// It has no `Debug`: some texts are secrets.
#[derive(Default)]
pub struct Element {
    pub name: String,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let xml = text::decode(bytes).or_else(|error| in_declared_encoding(bytes).ok_or(error))?;
        let mut reader = Reader::from_str(&xml);
        reader.config_mut().expand_empty_elements = true;
        let (mut current, mut parents) = (Self::default(), Vec::new());
        loop {
            let start = reader.buffer_position() as usize;
            let malformed = || {
                let line = 1 + xml.bytes().take(start).filter(|byte| *byte == b'\n').count();
                input!("line {line} is not well-formed XML. Close each element, and write & as &amp; and < as &lt;.")
            };
            match reader.read_event().map_err(|_| malformed())? {
                Event::Start(_) if parents.len() == limits::XML_DEPTH => {
                    return Err(input!("it is nested deeper than the limit of {} elements.", limits::XML_DEPTH));
                }
                Event::Start(tag) => {
                    let child = Self { name: tag.local_name().as_ref().to_owned(), ..Self::default() };
                    parents.push(std::mem::replace(&mut current, child));
                }
                Event::End(_) => {
                    let child = std::mem::replace(&mut current, parents.pop().ok_or_else(malformed)?);
                    if parents.is_empty() && child.name == "settings" {
                        return Ok(child);
                    }
                    current.children.push(child);
                }
                Event::Text(text) => current.text.push_str(&text),
                Event::CData(text) => current.text.push_str(&text),
                Event::GeneralRef(name) => {
                    current.text.push_str(&unescape(&format!("&{};", &*name)).map_err(|_| malformed())?);
                }
                Event::Eof => return Err(input!("it has no whole <settings> element. Give Maven's settings.xml.")),
                _ => {}
            }
        }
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

/// Old files say `encoding="ISO-8859-1"`, and mean it.
fn in_declared_encoding(bytes: &[u8]) -> Option<String> {
    let Ok(Event::Decl(declaration)) = Reader::from_reader(bytes).read_event() else { return None };
    let encoding = Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())?;
    encoding.decode_without_bom_handling_and_without_replacement(bytes).map(String::from)
}
