//! Which identifiers name one vulnerability. An alias holds both ways, and through others.

use std::collections::HashMap;

pub struct Aliases<'a> {
    places: HashMap<&'a str, usize>,
    /// Each place leads to another of its vulnerability, and one leads to itself.
    parents: Vec<usize>,
}

impl<'a> Aliases<'a> {
    pub fn new(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut all = Self { places: HashMap::new(), parents: Vec::new() };
        for (one, other) in pairs {
            let (one, other) = (all.vulnerability(one), all.vulnerability(other));
            all.parents[one.max(other)] = one.min(other);
        }
        all
    }

    /// A number that is the same for all of its identifiers.
    pub fn vulnerability(&mut self, id: &'a str) -> usize {
        let mut place = *self.places.entry(id).or_insert(self.parents.len());
        self.parents.extend((place == self.parents.len()).then_some(place));
        while self.parents[place] != place {
            self.parents[place] = self.parents[self.parents[place]];
            place = self.parents[place];
        }
        place
    }

    pub fn ids(&self) -> Vec<&'a str> {
        self.places.keys().copied().collect()
    }
}
