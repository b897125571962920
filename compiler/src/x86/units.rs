//! Writes and optimises every function of the output, and enters it in the metadata.
//!
//! They are numbered in this order: routines and stand-ins, the exports, and the adapter for callbacks.

use super::metadata::{outer_type, type_index};
use super::parts::Gpr;
use super::stand_in::{Inside, StandIn, places};
use super::step::Routine;
use super::{Guest, emit};
use crate::error::{Error, Result};
use crate::explain::Remarks;
use crate::link::{Definition, Unit, index_of};
use crate::machine::{self, MachineFunction};
use crate::{Options, Pass, Stage, parallel};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use wzc_abi::module::{
    ConstOp, ElementItem, ElementSegment, Export, ItemKind, Module, Placement, Reference,
};
use wzc_abi::types::RefType;
use wzc_manifest::{BoundaryType, UNUSED_MARGIN};

/// The largest routine, in steps, that is copied into its entry to save a call.
const MERGED_ENTRY_SIZE: usize = 64;

/// How many functions a warning about `--cpu` names.
const NAMED_IN_WARNING: usize = 3;

/// A function that is yet to be written.
struct Job<'a> {
    unit: Unit,
    name: String,
    type_index: u32,
    is_referenced: bool,
    source: JobSource<'a>,
}

enum JobSource<'a> {
    Routine(&'a Routine),
    StandIn(u64, &'a StandIn<'a>, u32),
    Export(u64, &'a BoundaryType),
    Callbacks(Vec<(&'a BoundaryType, u32)>),
}

/// `imports` has the index of each import by its stand-in's address. Returns the definitions and warnings.
pub(super) fn define_all(
    guest: &Guest<'_>,
    module: &mut Module,
    exported: &[u64],
    stand_ins: &BTreeMap<u64, StandIn<'_>>,
    imports: &BTreeMap<u64, u32>,
    options: &Options,
) -> Result<(Vec<Definition>, Vec<String>)> {
    let manifest = &guest.image.manifest;
    let mut jobs = Vec::new();
    for (&address, &number) in &guest.numbers {
        let summary = guest.summaries.of(address);
        jobs.push(Job {
            unit: Unit::body(number),
            name: guest.image.name_of(address),
            type_index: summary.register_count() as u32,
            is_referenced: summary.is_address_taken,
            source: match stand_ins.get(&address) {
                Some(stand_in) => JobSource::StandIn(
                    address,
                    stand_in,
                    imports.get(&address).copied().unwrap_or(0),
                ),
                None => JobSource::Routine(&guest.discovery.routines[&address]),
            },
        });
    }
    let first_export = jobs.len() as u32;
    for ((export, &address), number) in manifest.exports.iter().zip(exported).zip(first_export..) {
        let type_index = type_index(module, outer_type(&export.ty));
        jobs.extend([Unit::body(number), Unit::entry(number)].map(|unit| Job {
            unit,
            name: export.name.clone(),
            type_index,
            is_referenced: !unit.is_entry,
            source: JobSource::Export(address, &export.ty),
        }));
    }
    let mut pointers: Vec<_> =
        guest.discovery.address_taken.iter().map(|address| guest.numbers[address]).collect();
    if guest.callback_index().is_some() {
        let number = first_export + exported.len() as u32;
        let types = manifest.callbacks.iter().map(|ty| (ty, type_index(module, outer_type(ty))));
        jobs.push(Job {
            unit: Unit::body(number),
            name: "callback".into(),
            type_index: Gpr::ARGUMENTS.len() as u32,
            is_referenced: true,
            source: JobSource::Callbacks(types.collect()),
        });
        pointers.push(number);
    }
    jobs.sort_by_key(|job| job.unit);

    let defined = parallel::map(jobs, |job| {
        let name = job.name.clone();
        let result = catch_unwind(AssertUnwindSafe(|| define(guest, job, options)));
        result
            .unwrap_or_else(|_| Err(Error::internal("the lifter failed")))
            .map_err(|error| error.in_symbol(&name))
    });
    let (definitions, unsupported): (Vec<_>, Vec<_>) =
        defined.into_iter().collect::<Result<_>>()?;

    let index = |unit| index_of(&definitions, unit) as u32;
    let mut items = vec![ElementItem::Handle(0); 2];
    for number in pointers {
        module.references.push(Reference::Function(index(Unit::body(number))));
        items.extend([module.references.len() as u32, 0].map(ElementItem::Handle));
    }
    let placement = Some(Placement { index: 0, offset: vec![ConstOp::Bits(0)] });
    module.elements.push(ElementSegment { element: RefType::FUNCREF, placement, items });
    for (export, number) in manifest.exports.iter().zip(first_export..) {
        let (name, entry) = (export.name.clone(), Some(index(Unit::entry(number))));
        module.exports.push(Export {
            name,
            kind: ItemKind::Function,
            index: module.references.len() as u32,
            entry,
        });
        module.references.push(Reference::Function(index(Unit::body(number))));
    }
    let warnings = warnings(&definitions, unsupported);
    Ok((definitions, warnings))
}

/// Also returns the instructions that became traps, as [`Routine::unsupported`] has them.
fn define(
    guest: &Guest<'_>,
    job: Job<'_>,
    options: &Options,
) -> Result<(Definition, Vec<(String, bool)>)> {
    let Job { unit, name, type_index, is_referenced, source } = job;
    let mut unsupported = Vec::new();
    let mut lifted = None;
    let mut body: MachineFunction = match source {
        JobSource::Routine(routine) => {
            lifted = Some(routine);
            let (body, more) = emit::routine(guest, routine, None);
            unsupported.extend(
                routine
                    .unsupported
                    .iter()
                    .cloned()
                    .chain(more.into_iter().map(|text| (text, false))),
            );
            body
        }
        JobSource::Export(address, ty) => match guest.discovery.routines.get(&address) {
            Some(routine)
                if unit.is_entry && options.runs(Pass::Inline) && can_be_entry(routine, ty) =>
            {
                lifted = Some(routine);
                emit::routine(guest, routine, Some(ty)).0
            }
            _ => emit::boundary::export(guest, address, ty, unit.convention()),
        },
        JobSource::StandIn(address, stand_in, import) => {
            emit::boundary::stand_in(guest, address, stand_in, import)
        }
        JobSource::Callbacks(types) => emit::boundary::callback_adapter(guest, &types),
    };
    let mut remarks = Remarks::default();
    remarks.dump(options, Stage::Lifted, &body);
    let is_debuggable = lifted.is_some_and(|routine| guest.debuggable.contains(&routine.address));
    let is_optimised = options.runs(Pass::Optimiser) && !is_debuggable;
    let ancestry = lifted.map(|routine| emit::ancestry(routine, is_optimised)).unwrap_or_default();
    if is_optimised {
        machine::optimise(&mut body, unit.is_entry, UNUSED_MARGIN as u32, options, &mut remarks)?;
    }
    remarks.dump(options, Stage::Optimised, &body);
    Ok((
        Definition { unit, name: Some(name), type_index, is_referenced, body, ancestry, remarks },
        unsupported,
    ))
}

fn can_be_entry(routine: &Routine, ty: &BoundaryType) -> bool {
    routine.steps().count() <= MERGED_ENTRY_SIZE
        && !places(ty).any(|place| matches!(place, Inside::Stack(_)))
}

/// One for each function that has an unsupported instruction. Those beyond `--cpu` share one, and so do
/// those of the C++ library, which any user of its streams links.
fn warnings(definitions: &[Definition], unsupported: Vec<Vec<(String, bool)>>) -> Vec<String> {
    let (mut warnings, mut beyond_cpu, mut standard) = (Vec::new(), Vec::new(), Vec::new());
    for (definition, instructions) in definitions.iter().zip(unsupported) {
        let symbol = definition.name.as_deref().unwrap_or_default();
        let is_standard = ["_ZSt", "_ZNSt", "_ZNKSt"].iter().any(|std| symbol.starts_with(std));
        match instructions.iter().find(|(_, is_beyond_cpu)| !is_beyond_cpu) {
            Some((text, _)) if is_standard && text.starts_with("`f") => standard.push(symbol),
            Some((text, _)) => warnings
                .push(format!("{symbol:?} traps if it reaches {text}, which cannot be sandboxed")),
            None => beyond_cpu.extend((!instructions.is_empty()).then_some(symbol)),
        }
    }
    if !standard.is_empty() {
        warnings.push(format!(
            "the C++ library traps if it is given a `long double`, in {}",
            some_of(&standard, 1)
        ));
    }
    if !beyond_cpu.is_empty() {
        warnings.push(format!(
            "instructions beyond --cpu trap if they are reached, in {}. A library that asks \
             `cpuid` avoids them. AVX2 needs --cpu x86-64-v3, and AES, PCLMUL, SHA and ADX need native",
            some_of(&beyond_cpu, NAMED_IN_WARNING)
        ));
    }
    warnings
}

fn some_of(names: &[&str], most: usize) -> String {
    let shown: Vec<_> = names.iter().take(most).map(|name| format!("{name:?}")).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        others => format!("{} and {others} more", shown.join(", ")),
    }
}
