//! The front end for x86-64 guests: ordinary machine code, as `wzc cc --guest x86-64` links it.
//!
//! 1. `image` reads the file.
//! 2. `discover` follows control flow, with `decode`, to find each routine and its jump tables.
//! 3. `liveness` infers what passes between routines.
//! 4. `emit` writes each as a machine function whose accesses are confined to the guest's memory.
//!
//! The image keeps its addresses in that memory. `docs/internals/lifter.md` has more.

mod clobbers;
mod cpuid;
mod decode;
mod discover;
mod emit;
mod image;
mod liveness;
mod locals;
mod metadata;
mod parts;
mod stand_in;
mod step;
mod units;
mod unwinding;

use crate::error::{Error, Result};
use crate::link::{Unlinked, context_layout};
use crate::{Options, Pass, debuggable};
use discover::{Assumptions, Discovery};
use image::GuestImage;
use liveness::Summaries;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};
use parts::{Gpr, Parts};
use stand_in::{StandIn, argument_parts, result_parts};
use std::collections::{BTreeMap, BTreeSet};
use wzc_abi::code::CpuFeatures;
use wzc_abi::context::Layout;
use wzc_abi::limits::MAX_VALUES;
use wzc_abi::module::{Import, ItemKind};
use wzc_manifest::MAX_CALLBACK_ADAPTERS;

/// What is known of the whole program when its functions are written.
struct Guest<'a> {
    image: &'a GuestImage<'a>,
    cpu: CpuFeatures,
    discovery: Discovery,
    summaries: Summaries,
    /// The number of each routine and stand-in that can be reached, by address.
    numbers: BTreeMap<u64, u32>,
    layout: Layout,
    /// See [`debuggable`].
    debuggable: BTreeSet<u64>,
}

impl Guest<'_> {
    /// The pointer to a function whose address is taken.
    fn table_index(&self, function: u64) -> u32 {
        metadata::table_index(
            self.discovery.address_taken.partition_point(|&other| other < function),
        )
    }

    /// The pointer to the adapter for the host's functions, which all have higher ones.
    fn callback_index(&self) -> Option<u32> {
        let has_callbacks = !self.image.manifest.callbacks.is_empty();
        has_callbacks.then(|| metadata::table_index(self.discovery.address_taken.len()))
    }
}

/// Returns the module, and warnings for its user.
pub(crate) fn compile(input: &[u8], options: &Options) -> Result<(Unlinked, Vec<String>)> {
    let image = GuestImage::read(input)?;
    let (manifest, cpu) = (&image.manifest, cpuid::usable(options.cpu));
    let exported = exported_addresses(&image)?;
    let stand_ins = StandIn::all(&image);

    let mut assumptions = Assumptions::default();
    let throwers = stand_ins.iter().filter(|(_, stand_in)| stand_in.throws());
    assumptions.never_return.extend(throwers.map(|(address, _)| address));
    let mut discovery = discover::discover(
        &image,
        cpu,
        &exported,
        &stand_ins.keys().copied().collect(),
        assumptions,
    )?;
    let debuggable = debuggable::functions(|name| section(input, name));
    if options.runs(Pass::Locals) {
        locals::promote(&mut discovery, &debuggable);
    }

    let opaque =
        stand_ins.iter().map(|(&address, stand_in)| (address, stand_in.summary())).collect();
    let results = manifest.exports.iter().map(|export| result_parts(&export.ty));
    let mut needed: Vec<_> = exported.iter().copied().zip(results).collect();
    needed.extend(image.unwinding.selector.map(|it| (it, Parts::register(Gpr::RAX))));
    let callback_arguments =
        manifest.callbacks.iter().fold(Parts::NONE, |set, ty| set | argument_parts(ty));
    let summaries = Summaries::infer(&image, &discovery, opaque, &needed, callback_arguments);

    let numbers: BTreeMap<u64, u32> =
        reachable(&discovery, &exported).into_iter().zip(0..).collect();
    let mut module = metadata::skeleton(&image, discovery.address_taken.len() + 1);
    module.name.clone_from(&options.name);
    module.cpu = cpu;
    let mut imports = BTreeMap::new();
    for (address, stand_in) in stand_ins.iter().filter(|(address, _)| numbers.contains_key(address))
    {
        let StandIn::Import(symbol) = stand_in else { continue };
        let (index, ty) = (
            module.imports.len() as u32,
            metadata::type_index(&mut module, metadata::outer_type(&symbol.ty)),
        );
        module.imported_functions.push(ty);
        module.imports.push(Import {
            module: symbol.module.clone(),
            name: symbol.name.clone(),
            kind: ItemKind::Function,
            index,
        });
        imports.insert(*address, index);
    }
    for ty in manifest.exports.iter().map(|export| &export.ty).chain(&manifest.callbacks) {
        metadata::type_index(&mut module, metadata::outer_type(ty));
    }
    let data = metadata::add_data(&mut module, &image, &discovery);
    let guest = Guest {
        image: &image,
        cpu,
        discovery,
        summaries,
        numbers,
        layout: context_layout(&module)?,
        debuggable,
    };
    let (definitions, warnings) =
        units::define_all(&guest, &mut module, &exported, &stand_ins, &imports, options)?;
    Ok((Unlinked { module, data, definitions }, warnings))
}

fn section<'a>(file: &'a [u8], name: &str) -> Option<&'a [u8]> {
    ElfFile64::<LittleEndian>::parse(file).ok()?.section_by_name(name)?.data().ok()
}

/// The address of each export. It also checks the rest of the manifest.
fn exported_addresses(image: &GuestImage<'_>) -> Result<Vec<u64>> {
    let manifest = &image.manifest;
    let exports = manifest.exports.iter().map(|export| &export.ty);
    let mut types =
        exports.chain(manifest.imports.iter().map(|import| &import.ty)).chain(&manifest.callbacks);
    if types.any(|ty| ty.params.len() > MAX_VALUES) {
        return Err(Error::new(format!("a function exceeds the limit of {MAX_VALUES} parameters")));
    }
    if manifest.callback_adapters.len() > MAX_CALLBACK_ADAPTERS {
        let limit = MAX_CALLBACK_ADAPTERS;
        return Err(Error::new(format!("the callbacks exceed the limit of {limit} adapters")));
    }
    let mut names = BTreeSet::from(["memory", "__indirect_function_table"]);
    let addresses = manifest.exports.iter().map(|export| {
        if !names.insert(&export.name) {
            return Err(Error::new(format!("the name {:?} is exported twice", export.name)));
        }
        let missing = || {
            Error::new(format!(
                "the export {:?} has no symbol: is the file stripped?",
                export.symbol
            ))
        };
        image.addresses.get(&*export.symbol).copied().ok_or_else(missing)
    });
    addresses.collect()
}

/// Discovery also holds routines that seemed reachable only until a call proved not to return.
fn reachable(discovery: &Discovery, exported: &[u64]) -> BTreeSet<u64> {
    let mut pending = [exported, &discovery.address_taken].concat();
    let mut found = BTreeSet::new();
    while let Some(address) = pending.pop() {
        if found.insert(address) {
            pending.extend(
                discovery.routines.get(&address).into_iter().flat_map(|routine| routine.callees()),
            );
        }
    }
    found
}
