//! `jsonvec outliers`.

use clap::Args;

use super::args::Global;

#[derive(Args)]
pub(super) struct OutliersArgs {}

pub(super) fn outliers(_: OutliersArgs, _: &Global) -> anyhow::Result<()> {
    anyhow::bail!("outliers is not built yet")
}
