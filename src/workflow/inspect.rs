//! Shows what an image is made of, and whether its base tag has moved since.

use crate::error::Result;
use crate::image::{ImageName, Record, RecordedBase};
use crate::log::{self, warning};
use crate::report::Inspection;
use crate::sbom;
use crate::store::{Access, Stores};

pub async fn inspect(stores: &Stores, name: &ImageName) -> Result<Inspection> {
    let store = stores.open(&name.location, Access::Read)?;
    let image = store.named(name).await?;
    let base_now = async {
        let Some(record) = &image.record else {
            warning!("{name} has no build record that this Architect can read, so little is known about it");
            return None;
        };
        let current = log::SUBJECT.scope(name.to_string(), current_base(stores, record)).await;
        current.map_err(|error| warning!("cannot tell whether the base has moved: {error}")).ok()
    };
    let (sbom, base_now) = tokio::join!(store.attachment(&image.top.digest, sbom::MEDIA_TYPE), base_now);
    Ok(Inspection::new(name, &image, base_now, sbom?))
}

async fn current_base(stores: &Stores, record: &Record) -> Result<RecordedBase> {
    let platforms = record.platform_choice()?;
    Ok(stores.base(&ImageName::parse_recorded(&record.base.name)?, &platforms).await?.base.recorded())
}
