//! What a class file offers to other classes, and what it takes from them. Names are as in `java/lang/Object`.

use super::class_file::{CLASS_TAG, ClassVersion, constants, members, number};
use crate::support::limits;

pub struct ClassLinks<'a> {
    pub name: &'a str,
    pub flags: u16,
    pub java: u32,
    /// Its superclass first, and then its interfaces.
    pub parents: Vec<&'a str>,
    /// Its fields and methods, with their flags.
    pub members: Vec<(Member<'a>, u16)>,
    /// The classes that it names, each with the member that it uses, if any.
    pub uses: Vec<(&'a str, Option<Member<'a>>)>,
}

/// A name and a descriptor. A method's descriptor starts with `(`.
pub type Member<'a> = (&'a str, &'a str);

/// One entry of the constant pool, as far as links go.
#[derive(Clone, Copy, Default)]
struct Entry<'a> {
    tag: u8,
    bytes: &'a [u8],
    text: Option<&'a str>,
}

impl<'a> ClassLinks<'a> {
    /// `None` for what no JVM would load.
    pub fn read(class: &'a [u8]) -> Option<Self> {
        let java = ClassVersion::read(class)?.java;
        let (mut pool, mut at) = (vec![Entry::default(); number(class, 8)?], 10);
        for constant in constants(class) {
            pool[constant.index] = Entry { tag: constant.tag, bytes: constant.bytes, text: constant.text() };
            at = constant.end;
        }
        let text = |index: usize| pool.get(index)?.text;
        let named = |index: usize| text(number(pool.get(index).filter(|it| it.tag == CLASS_TAG)?.bytes, 0)?);
        let member = |bytes: &[u8], at: usize| text(number(bytes, at)?).zip(text(number(bytes, at + 2)?));

        let (flags, name, interfaces) =
            (number(class, at)? as u16, named(number(class, at + 2)?)?, number(class, at + 6)?);
        let places = [at + 4].into_iter().chain((0..interfaces).map(|place| at + 8 + 2 * place));
        let parents = places.filter_map(|at| named(number(class, at)?)).collect();
        at += 8 + 2 * interfaces;
        let places = [members(class, &mut at)?, members(class, &mut at)?].concat();
        let with_flags = |at: usize| Some((member(class, at + 2)?, number(class, at)? as u16));
        let members = Vec::from_iter(places.into_iter().filter_map(with_flags));

        let mut uses = Vec::from_iter(pool.iter().enumerate().filter_map(|(index, entry)| match entry.tag {
            CLASS_TAG => Some((named(index)?, None)),
            // A field, a method, or an interface's method.
            9..=11 => {
                Some((named(number(entry.bytes, 0)?)?, Some(member(pool.get(number(entry.bytes, 2)?)?.bytes, 0)?)))
            }
            _ => None,
        }));
        // Many entries may share one long text, so a small file could stand for gigabytes of names.
        let length = |(name, descriptor): &Member<'_>| name.len() + descriptor.len();
        let used = uses.iter().map(|(class, member)| class.len() + member.as_ref().map_or(0, length));
        let names = used.chain(members.iter().map(|(member, _)| length(member))).sum::<usize>();
        if names as u64 > limits::CLASS_BYTES.min(limits::SCAN_EXPANSION * class.len() as u64) {
            return None;
        }
        // Reflection loads the classes in a member's descriptor, and frameworks reflect on most classes.
        let arrays = Vec::from_iter(uses.extract_if(.., |(class, _)| class.starts_with('[')));
        let descriptors = arrays.into_iter().map(|(array, _)| array).chain(members.iter().map(|((_, it), _)| *it));
        uses.extend(descriptors.flat_map(classes_in).map(|class| (class, None)));
        Some(Self { name, flags, java, parents, members, uses })
    }
}

pub fn classes_in(descriptor: &str) -> impl Iterator<Item = &str> {
    descriptor.split(';').filter_map(|part| Some(part.split_once('L')?.1))
}
