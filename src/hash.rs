//! The frozen hashes from which every symbol, step and matrix derives. Changing one changes every vector.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The increment of SplitMix64.
pub const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The finaliser of SplitMix64: a bijection in which every bit reaches every other.
#[inline(always)]
pub fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Member `n` of the family of hashes that `base` names.
#[inline(always)]
pub fn nth(base: u64, n: u64) -> u64 {
    mix(base.wrapping_add(n.wrapping_mul(GOLDEN)))
}

/// The kinds of name. Equal bytes of different kinds hash apart, so `true` is not `"true"`.
#[derive(Clone, Copy)]
pub enum Tag {
    Word = 1,
    Gram,
    Literal,
    Integer,
    Float,
    Spelling,
    Rung,
    Threshold,
    Key,
    Step,
}

/// Hashes names under one seed.
#[derive(Clone, Copy)]
pub struct Names([u64; Tag::Step as usize + 1]);

impl Names {
    pub fn new(seed: u64) -> Self {
        Self(std::array::from_fn(|tag| nth(mix(seed), tag as u64)))
    }

    #[inline(always)]
    pub fn hash(&self, tag: Tag, name: impl AsRef<[u8]>) -> u64 {
        let name = name.as_ref();
        let seed = self.0[tag as usize];
        if name.len() <= 16 { xxh3_64_with_seed(name, seed) } else { hash_long(name, seed) }
    }
}

/// XXH3's code for long inputs is large, and a copy of it slows any loop that it is in.
#[inline(never)]
fn hash_long(name: &[u8], seed: u64) -> u64 {
    xxh3_64_with_seed(name, seed)
}

/// The random stream of a hashed name.
pub fn stream(name: u64) -> ChaCha8Rng {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&name.to_le_bytes());
    ChaCha8Rng::from_seed(key)
}
