//! What release 1's C bindings lacked. It is written last, so that every older name stays.

use std::collections::HashSet;

use wzc_abi::names::export_c_name;

use super::{CWriter, out};
use crate::emit::names::{further_constants, variable_names};
use crate::emit::syntax::c_string;
use crate::model::{CFunction, CScalar, CType, CVariable};
use crate::{adapter, helper};

impl CWriter<'_> {
    /// Returns the constants, which need the types before them.
    pub(super) fn add_the_rest(&mut self) -> String {
        let interface = self.interface;
        interface.wrapped.iter().for_each(|function| self.function(function));
        for (variable, name) in interface.variables.iter().zip(variable_names(interface)) {
            self.variable(variable, &name);
        }
        for (index, _) in interface.enums.iter().enumerate().filter(|(_, it)| it.is_in_namespace) {
            self.ty(&CType::Enum(index));
        }
        let constants = self.constants(further_constants(interface));
        self.variable_arguments();
        self.files();
        self.exceptions();
        self.pointer_calls();
        constants
    }

    fn export(&self, name: &str) -> String {
        export_c_name(self.name, name)
    }

    fn instance(&self) -> String {
        format!("{}_instance(sandbox)", self.name)
    }

    fn variable(&mut self, variable: &CVariable, name: &str) {
        let handle = self.handle(&CType::pointer(variable.ty.clone()));
        let export = &variable.export;
        let fetch = match variable.is_wasm_global {
            true => format!(
                "wzc_typed_global({}, {}, {}, &address)",
                self.instance(),
                c_string(export.as_bytes()),
                export.len()
            ),
            false => format!("{}(sandbox, &address)", self.export(export)),
        };
        let body = [
            "int32_t address = 0;".into(),
            format!("wzc_status status = {fetch};"),
            "WZC_POINTER(out)->address = (uint32_t)address;".into(),
            "return status;".into(),
        ];
        self.accessor(&format!("{name}_address"), &[out(&handle)], &body);
        if let CType::FunctionPointer(_) = variable.ty {
            self.ty_in(name, &variable.ty);
        }
    }

    fn variable_arguments(&mut self) {
        let interface = self.interface;
        let mut functions = interface.functions.iter().chain(&interface.wrapped);
        let may_be_needed = functions.any(|it| it.signature.adaptation.is_variadic)
            || interface.helpers.contains(helper::FORMAT)
            || !self.uncalled.is_empty();
        if !may_be_needed {
            return;
        }
        let any = self.handle(&CType::pointer(CType::Void));
        let (instance, word) = (self.instance(), interface.machine.word_size());
        let params = [format!("{any} list"), "wzc_arguments *out".into()];
        let body =
            format!("return wzc_typed_first_argument({instance}, {word}, list.address, out);");
        self.service("arguments", &params, &[body]);
        if !interface.has_heap() {
            return;
        }
        let [malloc, free] = interface.allocator.each_ref().map(|export| self.export(export));
        let params = ["const wzc_argument *list".into(), "size_t count".into(), out(&any)];
        let body = [
            "int32_t address = 0;".into(),
            format!("wzc_status status = wzc_typed_check_pack({word}, list, count);"),
            format!(
                "if (status == WZC_OK) status = {malloc}(sandbox, WZC_PACK_SIZE(count), &address);"
            ),
            "WZC_POINTER(out)->address = (uint32_t)address;".into(),
            "if (status != WZC_OK) return status;".into(),
            format!(
                "return wzc_typed_write_pack({instance}, {word}, list, count, (uint32_t)address);"
            ),
        ];
        self.service("pack", &params, &body);
        if !interface.helpers.contains(helper::FORMAT) {
            return;
        }
        let text = self.handle(&CType::pointer(CType::Scalar(CScalar::Char)));
        let params = [
            format!("{text} format"),
            format!("{any} list"),
            "char *host".into(),
            "size_t capacity".into(),
        ];
        let body = [
            "int32_t size = wzc_typed_request(capacity, 1), buffer = 0, length = 0;".into(),
            format!("wzc_status status = {malloc}(sandbox, size, &buffer), freed;"),
            "if (capacity > 0) host[0] = 0;".into(),
            "if (status != WZC_OK) return status;".into(),
            "if (buffer == 0) return WZC_ERROR_OUT_OF_MEMORY;".into(),
            format!(
                "status = {}(sandbox, buffer, size, (int32_t)format.address,\n      \
                 (int32_t)list.address, &length);",
                self.export(helper::FORMAT)
            ),
            format!(
                "if (status == WZC_OK) {{\n    \
                 status = wzc_typed_string({instance}, (uint32_t)buffer, host, capacity);\n  }}"
            ),
            format!("freed = {free}(sandbox, buffer);"),
            "return status != WZC_OK ? status : freed;".into(),
        ];
        self.service("format", &params, &body);
    }

    /// A function that takes the host's own memory, so no export may be able to take its name.
    fn service(&mut self, stem: &str, params: &[String], body: &[String]) {
        let params = [&[format!("{} *sandbox", self.name)], params].concat();
        self.define(&format!("WZC_ACCESSOR wzc_{}_{stem}", self.name), &params, body);
    }

    fn files(&mut self) {
        let has = |name| self.interface.helpers.contains(name);
        let Some(file) = self.interface.file.clone() else { return };
        if !has(helper::FILE_FLUSH) || !has(helper::FILE_CLOSE) {
            return;
        }
        let (handle, instance) = (self.handle(&CType::pointer(file)), self.instance());
        let file = "wzc_file *file".to_owned();
        let body = [
            format!("wzc_status status = wzc_typed_file_start({instance}, file);"),
            format!(
                "if (status == WZC_OK) {{\n    status = {}(sandbox, (int32_t)file->wzc_added.pointer,\n        \
                 wzc_typed_file_mode(file), &file->wzc_stream);\n  }}",
                self.export(helper::FILE_OPEN)
            ),
            "WZC_POINTER(out)->address = (uint32_t)file->wzc_stream;".into(),
            format!("return wzc_typed_file_opened({instance}, file, status);"),
        ];
        self.service("file_open", &[file.clone(), out(&handle)], &body);
        for (verb, export) in [("flush", helper::FILE_FLUSH), ("close", helper::FILE_CLOSE)] {
            let call = format!("{}(sandbox, file->wzc_stream, &failed)", self.export(export));
            let mut body = vec![
                "int32_t failed = 0;".into(),
                format!("wzc_status status = !file->wzc_stream ? WZC_OK :\n      {call};"),
            ];
            if export == helper::FILE_CLOSE {
                body.push(format!("wzc_typed_file_end({instance}, file);"));
            }
            body.push("return status == WZC_OK && failed ? WZC_ERROR_SYSTEM : status;".into());
            self.service(&format!("file_{verb}"), std::slice::from_ref(&file), &body);
        }
    }

    fn exceptions(&mut self) {
        if !self.interface.helpers.contains(helper::EXCEPTION) {
            return;
        }
        let body = [
            "int32_t note = 0;".into(),
            format!("wzc_status status = {}(sandbox, &note);", self.export(helper::EXCEPTION)),
            "if (capacity > 0) host[0] = 0;".into(),
            "if (status != WZC_OK) return status;".into(),
            format!(
                "return wzc_typed_string({}, (uint32_t)note + 4, host, capacity);",
                self.instance()
            ),
        ];
        self.service("exception_text", &["char *host".into(), "size_t capacity".into()], &body);
    }

    fn pointer_calls(&mut self) {
        while !self.uncalled.is_empty() {
            let named: HashSet<_> = self.typedefs.values().cloned().collect();
            for (stem, handle, signature) in std::mem::take(&mut self.uncalled) {
                // One without a typedef has only been `function` and a number so far.
                if !named.contains(&handle) {
                    self.typedef(&stem, &handle);
                }
                let (export, _) = adapter::caller(self.interface, &signature);
                if self.interface.helpers.contains(&export) {
                    let names = vec![String::new(); signature.params.len()];
                    let function = CFunction::new(&export, signature, names);
                    self.call(&format!("{stem}_call"), &function, Some(&handle));
                }
            }
        }
    }
}
