//! Writes the manifest into a linked guest.

use std::collections::{BTreeMap, BTreeSet};

use object::elf::{self, SectionHeader64};
use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol, SectionKind};
use wzc_bindgen::{Adapters, Boundary, WrapperName};
use wzc_command::console;
use wzc_manifest::{BoundaryType, BoundaryValue, ExportedSymbol, ImportedSymbol, Manifest};

/// The stand-in of a WASI function is this, its name, a dot and its type: see `include/wasi.h`.
const WASI_STAND_IN: &str = "__wzc_wasi.";
const WASI_MODULE: &str = "wasi_snapshot_preview1";
/// How many names a message lists.
const MAX_NAMES: usize = 8;

pub struct WantedExport {
    pub name: String,
    pub symbol: String,
    /// Whether it is no error if the file lacks the symbol.
    pub is_optional: bool,
}

impl WantedExport {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), symbol: name.into(), is_optional: false }
    }
}

/// Returns `guest` with `manifest` in place of the C library's empty one.
pub fn add(mut guest: Vec<u8>, manifest: &Manifest) -> Result<Vec<u8>, String> {
    let file = ElfFile64::<LE>::parse(&guest[..]).map_err(|error| error.to_string())?;
    let manifest = manifest.to_bytes();
    let section = file.section_by_name(wzc_manifest::SECTION);
    let index = section.ok_or("a flag of the linker has removed the manifest's section")?.index();
    let place = file.elf_header().e_shoff(LE) as usize + index.0 * size_of::<SectionHeader64<LE>>();

    let offset = guest.len() as u64;
    let (header, _) = object::from_bytes_mut::<SectionHeader64<LE>>(&mut guest[place..])
        .expect("the header has just been read from there");
    header.sh_offset.set(LE, offset);
    header.sh_size.set(LE, manifest.len() as u64);
    guest.extend(manifest);
    Ok(guest)
}

/// The manifest of `guest`, and the adapters that it names and `guest` still lacks. Only a guest that
/// `is_called` needs those for function pointers.
pub fn describe(
    guest: &[u8],
    wanted: Vec<WantedExport>,
    is_called: bool,
) -> Result<(Manifest, Adapters), String> {
    let file = ElfFile64::<LE>::parse(guest).map_err(|error| error.to_string())?;
    let mut functions = BTreeSet::new();
    for symbol in file.symbols() {
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
        let (Ok(name), Some(SectionKind::Text)) = (symbol.name(), section.map(|it| it.kind()))
        else {
            continue;
        };
        if symbol.elf_symbol().st_type() == elf::STT_GNU_IFUNC {
            return Err(format!(
                "`{name}` is an ifunc, which only a dynamic loader can resolve: build it without \
                 the attributes `ifunc` and `target_clones`"
            ));
        }
        functions.insert(name);
    }

    let mut symbols = BTreeMap::new();
    for WantedExport { name, symbol, is_optional } in wanted {
        if functions.contains(&*symbol) {
            symbols.insert(name, symbol);
        } else if !is_optional {
            return Err(format!(
                "there is no function `{name}` to export: pass the source, object or static \
                 archive that defines it"
            ));
        }
    }
    let is_entry = |symbol: &str| matches!(symbol, "_start" | "_initialize");
    let typed: BTreeSet<_> = symbols.values().filter(|symbol| !is_entry(symbol)).cloned().collect();
    let Boundary { types, callbacks, mut left_out, mut adapters, .. } =
        wzc_bindgen::boundary(file.data(), &Vec::from_iter(typed))
            .map_err(|error| error.to_string())?;
    let of_wrappers = left_out.extract_if(.., |(name, _)| WrapperName::parse(name).is_some());
    let of_wrappers: Vec<_> = of_wrappers
        .filter_map(|(name, why)| Some((WrapperName::parse(&name)?.qualified(), why)))
        .collect();
    warn_of(&left_out);
    left_out.extend(of_wrappers);
    if !is_called {
        adapters = Adapters::default();
    }

    let exports = symbols.into_iter().filter_map(|(name, symbol)| {
        let entry_type = is_entry(&symbol).then(BoundaryType::default);
        let ty = entry_type.or_else(|| types.get(&symbol).cloned())?;
        let symbol = adapters.of_exports.get(&symbol).cloned().unwrap_or(symbol);
        Some(ExportedSymbol { name, symbol, ty })
    });
    let imports = functions.into_iter().filter_map(wasi_import).collect();
    let callers = adapters.callers.iter().map(|(name, ty)| ExportedSymbol {
        name: name.clone(),
        symbol: name.clone(),
        ty: ty.clone(),
    });
    let (exports, callback_adapters) =
        (exports.chain(callers).collect(), adapters.of_callbacks.clone());
    Ok((Manifest { exports, imports, callbacks, callback_adapters, left_out }, adapters))
}

fn wasi_import(symbol: &str) -> Option<ImportedSymbol> {
    let (name, letters) = symbol.strip_prefix(WASI_STAND_IN)?.split_once('.')?;
    let (params, result) = letters.split_once('_')?;
    let value = |letter| match letter {
        'i' => Some(BoundaryValue::I32),
        'l' => Some(BoundaryValue::I64),
        'p' => Some(BoundaryValue::Pointer),
        _ => None,
    };
    let params = params.chars().map(value).collect::<Option<_>>()?;
    let ty = BoundaryType { params, result: result.chars().next().and_then(value) };
    Some(ImportedSymbol {
        module: WASI_MODULE.into(),
        name: name.into(),
        symbol: symbol.into(),
        ty,
    })
}

/// One warning for each reason, since an object without debug information may have hundreds.
fn warn_of(left_out: &[(String, String)]) {
    let mut names_by_reason = BTreeMap::<_, Vec<_>>::new();
    for (name, reason) in left_out {
        names_by_reason.entry(reason).or_default().push(name.as_str());
    }
    for (reason, names) in names_by_reason {
        let others = match &names[1..] {
            [] => String::new(),
            others => format!(". Nor, for the same reason: {}", some_of(others)),
        };
        console::warn(format_args!("warning: `{}` is not exported: {reason}{others}", names[0]));
    }
}

/// A list for a message.
pub fn some_of(names: &[&str]) -> String {
    let shown: Vec<_> = names.iter().take(MAX_NAMES).map(|name| format!("`{name}`")).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
