//! The entry point that fingerprints a fitted object's structure.

use extendr_api::prelude::*;
use extendr_ffi::SEXPTYPE;

use crate::input::Input;

/// Deeper than any fitted object, and shallow enough for any stack.
const MAX_DEPTH: usize = 32;

/// FNV-1a over the kinds and lengths. Saved objects hold the result, so it must never change.
fn mix_structure(value: Input, depth: usize, hash: &mut u64) {
    let (kind, len) = match value.kind() {
        SEXPTYPE::NILSXP => (0, 0),
        SEXPTYPE::LGLSXP | SEXPTYPE::INTSXP | SEXPTYPE::REALSXP => (1, value.len()),
        SEXPTYPE::STRSXP => (2, value.len()),
        SEXPTYPE::RAWSXP => (3, value.len()),
        SEXPTYPE::VECSXP => (4, value.len()),
        _ => (5, 0),
    };
    *hash = (*hash ^ ((len as u64) << 3 | kind)).wrapping_mul(0x100_0000_01B3);
    if value.kind() == SEXPTYPE::VECSXP && depth < MAX_DEPTH {
        (0..len)
            .flat_map(|index| value.item(index))
            .for_each(|item| mix_structure(item, depth + 1, hash));
    }
}

#[extendr]
fn rust_structure_checksum(parts: Robj) -> String {
    let mut hash = 0xCBF2_9CE4_8422_2325;
    mix_structure(Input::of(&parts), 0, &mut hash);
    format!("{hash:016x}")
}

extendr_module! {
    mod saved;
    fn rust_structure_checksum;
}
