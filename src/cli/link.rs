//! `jsonvec link`.

use clap::Args;

use super::args::Global;

#[derive(Args)]
pub(super) struct LinkArgs {}

pub(super) fn link(_: LinkArgs, _: &Global) -> anyhow::Result<()> {
    anyhow::bail!("link is not built yet")
}
