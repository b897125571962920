//! The functions, variables and public members that the library's headers declare.

use std::collections::BTreeMap;

use super::syntax_tree::{Node, OwnText};

/// How deeply namespaces and classes may nest.
const MAX_NESTING: usize = 16;

#[derive(Clone)]
pub enum Scope {
    Namespace {
        name: String,
        is_inline: bool,
    },
    /// With the offset of its closing brace.
    Class {
        name: String,
        end: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    Function,
    Method { is_const: bool },
    Constructor,
    Destructor,
    Variable { is_const: bool },
}

#[derive(Clone)]
pub struct Parameter {
    /// As it is written in the item's scope.
    pub ty: String,
    /// Empty if it has none.
    pub name: String,
    pub has_default: bool,
}

#[derive(Clone)]
pub struct Item {
    pub kind: ItemKind,
    pub scope: Vec<Scope>,
    pub name: String,
    /// Empty for what the compiler declares by itself, which may prove not to exist.
    pub symbol: String,
    pub params: Vec<Parameter>,
    pub is_variadic: bool,
    pub returns_nothing: bool,
    /// Whether it is static, or has C's linkage.
    pub is_like_c: bool,
    pub is_static: bool,
    pub is_inline: bool,
    /// Whether it can be used though the library lacks its symbol.
    pub is_self_contained: bool,
}

#[derive(Default)]
pub struct Items {
    pub list: Vec<Item>,
    /// Names, each with a sentence that starts with "it".
    pub left_out: BTreeMap<String, &'static str>,
    pub transparent_unions: Vec<String>,
    pub uses_files: bool,
    /// Whether a function pointer takes `...` or a `va_list`.
    pub has_variadic_callback: bool,
    /// The index in `list` of each symbol.
    indices: BTreeMap<String, usize>,
}

impl Scope {
    pub fn name(&self) -> &str {
        let (Self::Namespace { name, .. } | Self::Class { name, .. }) = self;
        name
    }
}

/// `name` as C++ spells it from the global scope, without a leading `::`.
pub fn qualified(scope: &[Scope], name: &str) -> String {
    scope.iter().map(Scope::name).chain([name]).collect::<Vec<_>>().join("::")
}

impl Item {
    pub fn is_in_class(&self) -> bool {
        matches!(self.scope.last(), Some(Scope::Class { .. }))
    }

    /// Whether its only parameter is of its own class, as that of a move constructor is.
    pub fn takes_own_class(&self) -> bool {
        let class = self.scope.last().map_or("", Scope::name);
        self.is_in_class()
            && matches!(&self.params[..], [only] if only.ty.trim_end_matches([' ', '&']).ends_with(class))
    }

    /// For messages.
    pub fn title(&self) -> String {
        let name = qualified(&self.scope, &self.name);
        if self.is_like_c || matches!(self.kind, ItemKind::Variable { .. }) {
            return name;
        }
        let types: Vec<_> = self.params.iter().map(|param| &param.ty[..]).collect();
        format!("{name}({})", types.join(", "))
    }
}

struct Walk<'a> {
    items: Items,
    own: &'a OwnText,
    scope: Vec<Scope>,
    is_extern_c: bool,
    /// By the id of each class and namespace, its scope, for a class that is defined outside that.
    scopes: BTreeMap<String, Vec<Scope>>,
    /// By their ids, the members that a derived class may bring in with `using`.
    members: BTreeMap<String, Item>,
}

impl Items {
    pub fn of(nodes: &[Node], own: &OwnText) -> Self {
        let (items, scope, scopes, members) = Default::default();
        let mut walk = Walk { items, own, scope, is_extern_c: false, scopes, members };
        walk.declarations(nodes);
        walk.items
    }

    fn add(&mut self, item: Item) {
        match self.indices.get(&item.symbol).filter(|_| !item.symbol.is_empty()) {
            Some(&index) => {
                let known = &mut self.list[index];
                known.is_self_contained |= item.is_self_contained;
                known.is_inline |= item.is_inline;
                for (known, other) in known.params.iter_mut().zip(item.params) {
                    known.has_default |= other.has_default;
                    if known.name.is_empty() {
                        known.name = other.name;
                    }
                }
            }
            None => {
                self.indices.insert(item.symbol.clone(), self.list.len());
                self.list.push(item);
            }
        }
    }

    fn note_type(&mut self, ty: &str, is_function: bool) {
        let mut words = ty.split(|c: char| !c.is_alphanumeric() && c != '_');
        self.uses_files |= words.any(|word| word == "FILE");
        self.has_variadic_callback |=
            !is_function && ty.contains('(') && (ty.contains("...") || ty.contains("va_list"));
    }
}

impl Walk<'_> {
    fn inside(&mut self, node: &Node, scope: Scope, step: impl FnOnce(&mut Self)) {
        if self.scope.len() < MAX_NESTING {
            self.scope.push(scope);
            self.scopes.insert(node.id.clone(), self.scope.clone());
            step(self);
            self.scope.pop();
        }
    }

    fn declarations(&mut self, nodes: &[Node]) {
        for (index, node) in nodes.iter().enumerate().filter(|(_, it)| self.own.has(it)) {
            match &node.kind[..] {
                _ if node.is_implicit => {}
                "LinkageSpecDecl" => {
                    let outer = std::mem::replace(&mut self.is_extern_c, node.language == "C");
                    self.declarations(&node.children());
                    self.is_extern_c = outer;
                }
                "NamespaceDecl" if !node.name.is_empty() => {
                    let scope =
                        Scope::Namespace { name: node.name.clone(), is_inline: node.is_inline };
                    self.inside(node, scope, |walk| walk.declarations(&node.children()));
                }
                "RecordDecl" => self.record(node, nodes.get(index + 1)),
                _ => self.declaration(node),
            }
        }
    }

    fn leave_out(&mut self, name: &str, reason: &'static str) {
        self.items.left_out.insert(qualified(&self.scope, name), reason);
    }

    fn declaration(&mut self, node: &Node) {
        match &node.kind[..] {
            "CXXRecordDecl" => return self.class(node),
            "FunctionTemplateDecl" | "ClassTemplateDecl" => {
                return self.leave_out(&node.name, "it is a template");
            }
            _ => {}
        }
        let Some(item) = self.item(node) else { return self.items.note_type(node.ty(), false) };
        self.items.note_type(node.ty(), !matches!(item.kind, ItemKind::Variable { .. }));
        item.params.iter().for_each(|param| self.items.note_type(&param.ty, false));
        // What is defined outside its scope only adds to its declaration there.
        if node.parent_decl_context_id.is_none() || self.items.indices.contains_key(&item.symbol) {
            self.items.add(item);
        }
    }

    fn item(&self, node: &Node) -> Option<Item> {
        let is_member = matches!(self.scope.last(), Some(Scope::Class { .. }));
        let kind = match &node.kind[..] {
            "FunctionDecl" => ItemKind::Function,
            "CXXMethodDecl" if node.storage_class == "static" => ItemKind::Function,
            "CXXMethodDecl" | "CXXConversionDecl" => {
                ItemKind::Method { is_const: is_const_method(node) }
            }
            "CXXConstructorDecl" => ItemKind::Constructor,
            "CXXDestructorDecl" => ItemKind::Destructor,
            "VarDecl" => ItemKind::Variable { is_const: is_const_variable(node.ty()) },
            _ => return None,
        };
        if node.explicitly_deleted || node.explicitly_defaulted == "deleted" {
            return None;
        }
        let is_variable = matches!(kind, ItemKind::Variable { .. });
        let children = if is_variable { Vec::new() } else { node.children() };
        let params = children.iter().filter(|child| child.kind == "ParmVarDecl");
        let param = |it: &Node| Parameter {
            ty: it.ty().into(),
            name: it.name.clone(),
            has_default: it.init.is_some(),
        };
        let has_body =
            children.iter().any(|it| ["CompoundStmt", "CXXTryStmt"].contains(&&it.kind[..]));
        let is_static = node.storage_class == "static" && !is_member;
        let symbol = if node.mangled_name.is_empty() { &node.name } else { &node.mangled_name };
        Some(Item {
            kind,
            scope: self.scope.clone(),
            name: node.name.clone(),
            symbol: symbol.clone(),
            params: params.map(param).collect(),
            is_variadic: node.variadic,
            returns_nothing: node.ty().starts_with("void (") && !node.ty().starts_with("void (*"),
            is_like_c: !is_member
                && (!symbol.starts_with("_Z")
                    || (self.scope.is_empty() && (is_static || self.is_extern_c))),
            is_static,
            is_inline: node.inline,
            is_self_contained: has_body
                || node.is_virtual
                || node.init.is_some()
                || !node.explicitly_defaulted.is_empty(),
        })
    }

    /// A method or a constructor of a base, which `using` makes this class's too.
    fn inherit(&mut self, target: &Node, can_create: bool) {
        let class = self.scope.last().map_or("", Scope::name).to_owned();
        match self.members.get(&target.id).cloned() {
            Some(item)
                if item.kind == ItemKind::Constructor
                    && (!can_create || item.takes_own_class()) => {}
            Some(item) => self.items.add(Item {
                name: if item.kind == ItemKind::Constructor { class } else { item.name.clone() },
                scope: self.scope.clone(),
                symbol: String::new(),
                is_self_contained: true,
                ..item
            }),
            None if target.kind == "CXXMethodDecl" => {
                self.leave_out(&target.name, "it is a template")
            }
            None => {}
        }
    }

    /// Such a function has no name that a wrapper could call, unless it is declared again outside.
    fn friend(&mut self, node: &Node) {
        for function in
            node.children().iter().filter_map(|child| self.item(child)).collect::<Vec<_>>()
        {
            if function.is_self_contained {
                self.leave_out(&function.name, "it is a friend that is defined in its class");
            }
        }
    }

    /// A struct or a union of C. If it has no name, a typedef that is `next` may give it one.
    fn record(&mut self, node: &Node, next: Option<&Node>) {
        for child in node.children() {
            self.items.note_type(child.ty(), false);
            if child.kind == "TransparentUnionAttr" {
                let typedef = next.filter(|it| it.kind == "TypedefDecl" && node.name.is_empty());
                self.items.transparent_unions.push(typedef.unwrap_or(node).name.clone());
            }
        }
    }

    fn class(&mut self, node: &Node) {
        let members = node.children();
        let scope = match &node.parent_decl_context_id {
            Some(parent) => self.scopes.get(parent).cloned(),
            None => Some(self.scope.clone()),
        };
        let Some(scope) = scope.filter(|_| !node.name.is_empty() && node.complete_definition)
        else {
            return members.iter().for_each(|member| self.items.note_type(member.ty(), false));
        };
        let here = std::mem::replace(&mut self.scope, scope);
        self.inside(node, Scope::Class { name: node.name.clone(), end: node.end() }, |walk| {
            let mut is_public = node.tag_used != "class";
            let is_abstract = node.definition_data.is_abstract;
            let declared: Vec<_> = members.iter().filter(|member| !member.is_implicit).collect();
            for member in members.iter().filter(|it| !it.is_implicit || it.target.is_some()) {
                walk.members.extend(walk.item(member).map(|item| (member.id.clone(), item)));
                match &member.kind[..] {
                    "FriendDecl" => walk.friend(member),
                    _ if is_public && let Some(target) = &member.target => {
                        walk.inherit(target, !is_abstract)
                    }
                    "AccessSpecDecl" => is_public = member.access == "public",
                    "CXXConstructorDecl" if is_abstract => {}
                    _ if is_public => walk.declaration(member),
                    _ => {}
                }
            }
            let has_methods = declared.iter().any(|member| member.kind == "CXXMethodDecl");
            if has_methods
                || !node.definition_data.is_plain
                || node.definition_data.has_user_declared_constructor
            {
                walk.implicit_members(node, &declared);
            }
        });
        self.scope = here;
    }

    fn implicit_members(&mut self, class: &Node, declared: &[&Node]) {
        let copied = format!("const {} &", class.name);
        let has_copy =
            |it: &&Node| it.kind == "CXXConstructorDecl" && it.ty().contains(&format!("{copied})"));
        let can_create = !class.definition_data.is_abstract;
        let other = Parameter { ty: copied.clone(), name: "other".into(), has_default: false };
        let candidates = [
            (
                ItemKind::Constructor,
                None,
                can_create && !class.definition_data.has_user_declared_constructor,
            ),
            (ItemKind::Constructor, Some(other), can_create && !declared.iter().any(has_copy)),
            (ItemKind::Destructor, None, !declared.iter().any(|it| it.kind == "CXXDestructorDecl")),
        ];
        for (kind, param, _) in candidates.into_iter().filter(|(.., may_exist)| *may_exist) {
            self.items.add(Item {
                kind,
                scope: self.scope.clone(),
                name: class.name.clone(),
                symbol: String::new(),
                params: param.into_iter().collect(),
                is_variadic: false,
                returns_nothing: false,
                is_like_c: false,
                is_static: false,
                is_inline: true,
                is_self_contained: true,
            });
        }
    }
}

fn is_const_method(method: &Node) -> bool {
    ["_ZNK", "_ZNVK"].iter().any(|start| method.mangled_name.starts_with(start))
}

/// Whether the variable itself is, and not just what it points to.
fn is_const_variable(ty: &str) -> bool {
    ty.rsplit('*')
        .next()
        .is_some_and(|last| last.split([' ', '[', ')']).any(|word| word == "const"))
}
