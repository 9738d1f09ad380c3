//! Where to look for the base that an image records, which for a promoted image is another registry's.

use std::rc::Rc;

use crate::image::{Host, ImageName, Location, RecordedBuild};
use crate::store::{ResolvedBase, Stores};
use crate::support::digest::Digest;
use crate::support::error::{Kind, Result, input};
use crate::support::shared::Memo;

/// The host of `--base-registry`.
pub struct BaseRegistry(pub Option<Host>);

pub struct RecordedBases<'a> {
    stores: &'a Stores,
    host: Option<&'a Host>,
    /// What an image's own registry has under the name of its base.
    copies: Memo<ImageName, Option<Digest>>,
}

impl<'a> RecordedBases<'a> {
    pub fn new(stores: &'a Stores, registry: &'a BaseRegistry) -> Self {
        Self { stores, host: registry.0.as_ref(), copies: Memo::default() }
    }

    /// What the base tag of an image in `repository` names now.
    pub async fn current(&self, repository: &Location, build: &RecordedBuild) -> Result<Rc<ResolvedBase>> {
        let recorded = ImageName::parse_recorded(&build.base.name)?;
        let on = |host: &Host| match &recorded.location {
            Location::Registry { name, .. } => ImageName {
                location: Location::Registry { host: host.clone(), name: name.clone() },
                ..recorded.clone()
            },
            _ => recorded.clone(),
        };
        let base = self.stores.base(&self.host.map_or_else(|| recorded.clone(), on), &build.platform_choice()?).await?;
        let hosts = repository
            .host()
            .zip(recorded.location.host())
            .filter(|_| self.host.is_none() && recorded.digest.is_none());
        if let Some((own, other)) = hosts.filter(|(own, other)| !own.is_same(other))
            && self.copy(on(own)).await?.is_some_and(|copy| copy != base.base.digest)
        {
            return Err(input!(
                "its base is {recorded}, and its own registry has another image under that name. Say which one it \
                 follows with --base-registry {own} or --base-registry {other}."
            ));
        }
        Ok(base)
    }

    /// Registries refuse a repository that does not exist in many ways.
    async fn copy(&self, name: ImageName) -> Result<Option<Digest>> {
        let ask = async || match self.stores.look_up_base(&name).await {
            Err(error) if matches!(error.kind, Kind::Input | Kind::Forbidden) => Ok(None),
            found => Ok(found?.map(|(_, top)| top.digest)),
        };
        self.copies.get(name.clone(), ask).await
    }
}
