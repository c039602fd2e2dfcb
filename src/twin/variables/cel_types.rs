//! What Kubernetes' compiler refuses in a CEL expression: its syntax, names, types and cost.
//!
//! What cannot be told from the schema passes, and the cost is never more than Kubernetes' estimate.

use kube_cel::cel::common::ast::{
    CallExpr, ComprehensionExpr, Expr, IdedExpr, LiteralValue, SelectExpr,
};
use kube_cel::cel::parser::Parser;

use super::cel::parse_limit;
use super::cel_library::{binds_names, is_function, is_global, reads_its_text};
use super::cel_values::Known;
use crate::capi::schema::Schema;

/// An expression that compiles, as far as classnet can tell.
pub struct Compiled<'a> {
    pub result: Known<'a>,
    pub cost: u64,
    pub reads_old_self: bool,
}

struct Compiler<'a> {
    names: Vec<(String, Known<'a>)>,
    cost: u64,
    reads_old_self: bool,
}

type Outcome<'a> = Result<Known<'a>, String>;

fn parse_expression(text: &str) -> Result<IdedExpr, String> {
    let parsed = Parser::new().enable_optional_syntax(true).parse(text);
    parsed.map_err(|why| why.errors.first().map_or_default(|error| error.msg.clone()))
}

/// The first syntax error in `text`. `None` also if it is past the parser's limits.
pub fn find_cel_syntax_error(text: &str) -> Option<String> {
    parse_limit(text).ok()?;
    parse_expression(text).err()
}

/// `schema` is that of `self`.
pub fn compile<'a>(text: &str, schema: &'a Schema) -> Result<Compiled<'a>, String> {
    let tree = parse_expression(text)?;
    let this = Known::of(schema);
    let mut compiler = Compiler {
        names: vec![("self".into(), this), ("oldSelf".into(), this)],
        cost: 0,
        reads_old_self: false,
    };
    let result = compiler.expression(&tree.expr)?;
    Ok(Compiled {
        result,
        cost: compiler.cost,
        reads_old_self: compiler.reads_old_self,
    })
}

impl<'a> Compiler<'a> {
    fn charge(&mut self, cost: u64) {
        self.cost = self.cost.saturating_add(cost);
    }

    fn expression(&mut self, expression: &Expr) -> Outcome<'a> {
        match expression {
            Expr::Ident(name) => self.name(name),
            Expr::Select(select) => self.select(select),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(each) => self.comprehension(each),
            Expr::Literal(LiteralValue::Boolean(_)) => Ok(Known::plain("boolean", 0)),
            Expr::Literal(LiteralValue::Int(_)) => Ok(Known::plain("integer", 0)),
            Expr::Literal(LiteralValue::Double(_)) => Ok(Known::plain("number", 0)),
            Expr::Literal(LiteralValue::String(text)) => Ok(Known::plain("string", text.len())),
            Expr::Literal(LiteralValue::Null) => Ok(Known::plain("null", 0)),
            Expr::List(list) => {
                for element in &list.elements {
                    self.expression(&element.expr)?;
                }
                Ok(Known::plain("array", list.elements.len()))
            }
            _ => Ok(Known::default()),
        }
    }

    fn name(&mut self, name: &str) -> Outcome<'a> {
        self.reads_old_self |= name == "oldSelf";
        if let Some(&(_, known)) = self.names.iter().rfind(|(bound, _)| bound == name) {
            self.charge(1);
            Ok(known)
        } else if is_global(name) {
            Ok(Known::default())
        } else {
            Err(format!("{name} is not defined; the value is called self"))
        }
    }

    fn select(&mut self, select: &SelectExpr) -> Outcome<'a> {
        let parent = self.expression(&select.operand.expr)?;
        let name = &select.field;
        let field = match (parent.kind, parent.schema) {
            // Such a name may be the escaped form of another.
            _ if name.contains("__") => Known::default(),
            (Some("object"), Some(schema)) => match schema.field(name) {
                Some(field) => Known::of(field),
                None => return Err(format!("the schema has no field {name}")),
            },
            (Some(kind), _) => return Err(format!("a value of type {kind} has no field {name}")),
            (None, _) => Known::default(),
        };
        if select.test {
            return Ok(Known::plain("boolean", 0));
        }
        Ok(field)
    }

    fn comprehension(&mut self, each: &ComprehensionExpr) -> Outcome<'a> {
        let range = self.expression(&each.iter_range.expr)?;
        let item = match range.kind {
            Some("array") => range.element(),
            Some("object") | None => Known::default(),
            Some(kind) => return Err(format!("a value of type {kind} has no items")),
        };
        let outside = std::mem::take(&mut self.cost);
        let bound = self.names.len();
        self.names.push((each.iter_var.clone(), item));
        self.names.push((each.accu_var.clone(), Known::default()));
        self.expression(&each.loop_cond.expr)?;
        self.charge(1);
        self.expression(&each.loop_step.expr)?;
        self.names.truncate(bound);
        self.cost = self.cost.saturating_mul(range.size);
        self.charge(outside);
        Ok(Known::default())
    }

    fn call(&mut self, call: &CallExpr) -> Outcome<'a> {
        let function = call.func_name.as_str();
        let mut arguments = Vec::new();
        if let Some(target) = &call.target {
            arguments.push(self.expression(&target.expr)?);
        }
        if binds_names(function) {
            return Ok(Known::default());
        } else if !is_function(function) {
            return Err(format!("Kubernetes has no function {function}"));
        }
        let mut costs = Vec::new();
        for argument in &call.args {
            let before = self.cost;
            arguments.push(self.expression(&argument.expr)?);
            costs.push(self.cost - before);
        }
        // Only one branch runs.
        if let ("_?_:_", &[_, then, otherwise]) = (function, costs.as_slice()) {
            self.cost -= then.min(otherwise);
        }
        self.apply(function, &arguments)
    }

    fn apply(&mut self, function: &str, arguments: &[Known<'a>]) -> Outcome<'a> {
        let boolean = Ok(Known::plain("boolean", 0));
        match (function, arguments) {
            ("_==_" | "_!=_", &[left, right]) => {
                let kinds = [left.kind, right.kind];
                if !kinds.contains(&Some("object")) || !kinds.contains(&Some("null")) {
                    same_type(function, left, right)?;
                }
                self.charge(left.reading().min(right.reading()));
                boolean
            }
            ("_<_" | "_<=_" | "_>_" | "_>=_", &[left, right]) => {
                let is_number = |it: Known<'_>| matches!(it.kind, Some("integer" | "number"));
                if !is_number(left) || !is_number(right) {
                    same_type(function, left, right)?;
                }
                self.charge(1);
                boolean
            }
            ("_+_" | "_-_" | "_*_" | "_/_" | "_%_", &[left, right]) => {
                same_type(function, left, right)?;
                Ok(Known {
                    kind: right.kind.and(left.kind),
                    ..Known::default()
                })
            }
            ("_&&_" | "_||_" | "!_", _) => {
                all_are("boolean", function, arguments)?;
                boolean
            }
            ("matches" | "contains" | "startsWith" | "endsWith", &[text, part]) => {
                all_are("string", function, arguments)?;
                self.charge(match function {
                    "matches" => text.reading().saturating_mul(part.size.div_ceil(4)),
                    "contains" => text.reading().saturating_mul(part.reading()),
                    _ => part.reading(),
                });
                boolean
            }
            ("size", &[value]) if value.has_no_size() => Err("the value has no size".into()),
            ("size", _) => {
                self.charge(1);
                Ok(Known::plain("integer", 0))
            }
            (_, &[text, ..]) if reads_its_text(function) => {
                self.charge(text.reading());
                Ok(Known::default())
            }
            ("@in", &[_, list]) if list.kind == Some("array") => {
                self.charge(list.size);
                boolean
            }
            ("_[_]", &[container, _]) => Ok(container.element()),
            _ => Ok(Known::default()),
        }
    }
}

fn same_type(operator: &str, left: Known<'_>, right: Known<'_>) -> Result<(), String> {
    match (left.kind, right.kind) {
        (Some(left), Some(right)) if left != right => Err(format!(
            "{} cannot take the types {left} and {right}",
            operator.trim_matches('_')
        )),
        _ => Ok(()),
    }
}

fn all_are(wanted: &str, function: &str, arguments: &[Known<'_>]) -> Result<(), String> {
    for kind in arguments.iter().filter_map(|argument| argument.kind) {
        if kind != wanted {
            let function = function.trim_matches('_');
            return Err(format!("{function} needs the type {wanted}, not {kind}"));
        }
    }
    Ok(())
}
