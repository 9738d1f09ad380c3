//! Chooses the jars and the classes of an archive that is made without a run.

use std::collections::HashSet;

use super::linked_jars;
use super::rootfs::Rootfs;
use crate::image::contents::Root;
use crate::input::bundle::Jar;
use crate::input::jar_manifest;
use crate::plan::APPLICATION;
use crate::plan::cds::{self, FrontJar, Recipe};
use crate::support::digest::{Digest, Hasher};
use crate::support::error::Result;
use crate::support::spool::Span;
use crate::support::threads;

/// If the application's own classes are more than one in so many, the start gains more by them than a push loses.
const OWN_SHARE: usize = 20;

pub struct Selection {
    /// As paths of the image.
    pub jars: Vec<String>,
    pub classes: Vec<String>,
    /// Where only the libraries are archived, with the fingerprint of all that the archive has of them.
    pub front: Option<(FrontJar, Digest)>,
}

impl Selection {
    /// `layers` are the image's own, each with whether it holds released libraries.
    pub async fn of(recipe: &Recipe, layers: &[(bool, Span)]) -> Result<Self> {
        let (mut rootfs, mut libraries) = (Rootfs::new()?, Vec::new());
        for (has_libraries, layer) in layers {
            let is_there = |root: &Root, jar: &String| root.find(&in_image(jar)).is_ok_and(|found| found.is_file());
            let absent = Vec::from_iter(recipe.jars.iter().filter(|jar| !is_there(&rootfs.root, jar)));
            rootfs.unpack(layer.clone()).await?;
            libraries.extend(absent.into_iter().filter(|jar| *has_libraries && is_there(&rootfs.root, jar)));
        }
        let libraries = Vec::from_iter(recipe.jars.iter().filter(|jar| libraries.contains(jar)).cloned());
        let (root, recipe) = (rootfs.root.clone(), recipe.clone());
        threads::compute(move || Self::among(&root, &recipe, &libraries)).await
    }

    fn among(root: &Root, recipe: &Recipe, libraries: &[String]) -> Result<Self> {
        let jars = Vec::from_iter(recipe.jars.iter().map(|jar| in_image(jar)));
        let contents = jars.iter().map(|jar| root.content(jar)).collect::<Result<Vec<_>>>()?;
        let whole = Self { classes: cds::reachable(&contents, &recipe.main_class)?, jars, front: None };
        let paths = Vec::from_iter(libraries.iter().map(|jar| in_image(jar)));
        if !recipe.may_reorder
            || [0, whole.jars.len()].contains(&paths.len())
            || !keep_order(root, &whole.jars, &paths)?
        {
            return Ok(whole);
        }

        let (mut own, mut others, mut first, mut hasher) = (HashSet::new(), HashSet::new(), None, Hasher::default());
        let mut own_classes = HashSet::new();
        for (path, content) in whole.jars.iter().zip(&contents) {
            let Some(mut jar) = Jar::open(content)? else { continue };
            let is_library = paths.contains(path);
            (if is_library { &mut others } else { &mut own }).extend(jar.names().filter_map(cds::claim_of));
            own_classes.extend(
                jar.names().filter(|_| !is_library).filter_map(|it| it.strip_suffix(".class")).map(str::to_owned),
            );
            if first.is_none() && jar.names().any(|name| name == jar_manifest::PATH) {
                first = Some(jar.manifest().unwrap_or_default());
            }
            if is_library {
                hasher.field(format!("{path} {}", content.size()).as_bytes());
                content.hash_into(&mut hasher)?;
            }
        }
        let classes = Vec::from_iter(whole.classes.iter().filter(|class| !own_classes.contains(*class)).cloned());
        if !own.is_disjoint(&others) || (whole.classes.len() - classes.len()) * OWN_SHARE > whole.classes.len() {
            return Ok(whole);
        }
        let Some(front) = FrontJar::new(recipe, libraries, &first.unwrap_or_default())? else { return Ok(whole) };
        hasher.field(format!("{} {}", front.size(), classes.join(" ")).as_bytes());
        let jars = [cds::FRONT_JAR.to_owned()].into_iter().chain(paths).collect();
        Ok(Self { jars, classes, front: Some((front, hasher.finish())) })
    }
}

pub fn in_image(jar: &str) -> String {
    format!("{APPLICATION}/{jar}")
}

/// Whether the JVM finds the `libraries` by themselves as it does among `all` jars, and no manifest brings in more.
fn keep_order(root: &Root, all: &[String], libraries: &[String]) -> Result<bool> {
    let mut order = linked_jars::search_order(root, all)?;
    let is_closed = order.iter().all(|path| all.contains(path));
    order.retain(|path| libraries.contains(path));
    Ok(is_closed && order == linked_jars::search_order(root, libraries)?)
}
