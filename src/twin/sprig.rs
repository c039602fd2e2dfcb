//! The Sprig functions that classes use. Each is as strict about its arguments as Go is.

mod compiled;
mod dicts;
mod encodings;
mod general;
mod lists;
mod numbers;
mod printf;
mod printing;
mod regexes;
mod strings;

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::{FuncMap, TemplateError, Value as Go};

pub use self::printing::show;
use super::budget::{STEP, within_limit};
use super::gotemplate::{NIL_LIST, pay_for, pay_for_a_glance};

type Outcome<T = Go> = Result<T, String>;
type Map = BTreeMap<Arc<str>, Go>;
type Code = fn(Args<'_>) -> Outcome;
type Payment = fn(&[Go]) -> Outcome<()>;
/// Names that are separated by spaces, the number of arguments, and the code.
type Function = (&'static str, Arity, Code);

const TABLES: [&[Function]; 8] = [
    general::FUNCTIONS,
    strings::FUNCTIONS,
    regexes::FUNCTIONS,
    encodings::FUNCTIONS,
    numbers::FUNCTIONS,
    lists::FUNCTIONS,
    dicts::FUNCTIONS,
    printing::FUNCTIONS,
];

/// The rest of those that Cluster API offers.
const LACKING: &str = "abbrev abbrevboth add1f addf adler32sum ago b32dec b32enc base bcrypt \
    buildCustomCert camelcase clean decryptAES derivePassword dir divf duration durationRound \
    encryptAES ext genCA genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey \
    genSignedCert genSignedCertWithKey hello htpasswd initials isAbs kebabcase maxf minf mulf \
    mustDateModify must_date_modify mustToDate osBase osClean osDir osExt osIsAbs randInt round \
    seq sha1sum sha512sum shuffle snakecase subf swapcase toDate toDecimal trimall typeIs \
    typeIsLike typeOf unixEpoch untitle urlJoin urlParse wrap wrapWith";

/// Those that make no list or dict and go through none, so that a large one costs them no more.
const ONLY_GLANCE: &str = "all any coalesce default dig empty first get hasKey kindIs kindOf last \
    mustFirst mustLast ternary";

#[derive(Clone, Copy)]
enum Arity {
    Exactly(usize),
    AtLeast(usize),
}
use Arity::{AtLeast, Exactly};

pub fn functions() -> FuncMap {
    let mut functions = FuncMap::new();
    for &(names, arity, code) in TABLES.into_iter().flatten() {
        for name in names.split(' ') {
            let only_glances = ONLY_GLANCE.split(' ').any(|known| known == name);
            let pay = if only_glances {
                pay_for_a_glance
            } else {
                pay_for
            };
            let function = move |arguments: &[Go]| {
                call(arity, code, pay, arguments)
                    .map_err(|why| TemplateError::Exec(format!("{name}: {why}")))
            };
            functions.insert(name.into(), Arc::new(function));
        }
    }
    functions
}

/// Whether a class may name the function, even if classnet cannot run it.
pub fn cluster_api_has(name: &str) -> bool {
    let ours = TABLES.into_iter().flatten().map(|(names, ..)| *names);
    let mut all = ours.chain([LACKING]).flat_map(|names| names.split(' '));
    all.any(|known| known == name)
}

fn call(arity: Arity, code: Code, pay: Payment, arguments: &[Go]) -> Outcome {
    match arity {
        Exactly(count) if arguments.len() != count => Err(format!("it takes {count} arguments")),
        AtLeast(count) if arguments.len() < count => {
            Err(format!("it takes at least {count} arguments"))
        }
        _ => {
            pay(arguments)?;
            let result = code(Args(arguments))?;
            pay(std::slice::from_ref(&result))?;
            Ok(result)
        }
    }
}

/// The arguments of a call whose count has been checked.
#[derive(Clone, Copy)]
struct Args<'a>(&'a [Go]);

impl<'a> Args<'a> {
    fn any(self, index: usize) -> &'a Go {
        self.0.get(index).unwrap_or(&Go::Nil)
    }

    fn from(self, index: usize) -> &'a [Go] {
        self.0.get(index..).unwrap_or_default()
    }

    fn wrong<T>(self, index: usize, expected: &str) -> Outcome<T> {
        let actual = match self.any(index) {
            Go::Nil => "unset",
            value => kind(value),
        };
        let number = index + 1;
        Err(format!(
            "argument {number} must be {expected}, but is {actual}"
        ))
    }

    fn text(self, index: usize) -> Outcome<&'a str> {
        match self.any(index) {
            Go::String(text) => Ok(text),
            _ => self.wrong(index, "a string"),
        }
    }

    fn int(self, index: usize) -> Outcome<i64> {
        match self.any(index) {
            Go::Int(number) => Ok(*number),
            _ => self.wrong(index, "an int"),
        }
    }

    fn count(self, index: usize) -> Outcome<usize> {
        match self.int(index)?.try_into() {
            Ok(count) => Ok(count),
            Err(_) => self.wrong(index, "0 or more"),
        }
    }

    /// A count that means all if it is negative.
    fn at_most(self, index: usize) -> Outcome<usize> {
        Ok(self.int(index)?.try_into().unwrap_or(usize::MAX))
    }

    fn list(self, index: usize) -> Outcome<&'a [Go]> {
        match self.any(index) {
            Go::List(items) => Ok(items),
            _ => self.wrong(index, "a list"),
        }
    }

    /// Go passes a missing map as an empty one.
    fn map(self, index: usize) -> Outcome<&'a Map> {
        static EMPTY: Map = Map::new();
        match self.any(index) {
            Go::Map(fields) => Ok(fields),
            Go::Nil => Ok(&EMPTY),
            _ => self.wrong(index, "a dict"),
        }
    }
}

/// Stops as soon as the list is too long.
fn list(items: impl IntoIterator<Item = impl Into<Go>>) -> Outcome {
    let mut list = Vec::new();
    for item in items {
        list.push(item.into());
        within_limit(list.len(), STEP)?;
    }
    Ok(list.into())
}

/// A list of copies of the items.
fn copied<'a>(items: impl IntoIterator<Item = &'a Go>) -> Outcome {
    list(items.into_iter().cloned())
}

/// An empty result that Go leaves as a nil slice.
fn nil_list() -> Outcome {
    Ok(Go::List(NIL_LIST.clone()))
}

/// Go's `reflect.DeepEqual`, for which the int 1 is not the float 1.
fn is_same(left: &Go, right: &Go) -> bool {
    kind(left) == kind(right) && left == right
}

fn kind(value: &Go) -> &'static str {
    match value {
        Go::Bool(_) => "bool",
        Go::Int(_) | Go::Uint(_) => "int",
        Go::Float(_) => "float64",
        Go::String(_) => "string",
        Go::List(_) => "slice",
        Go::Map(_) => "map",
        _ => "invalid",
    }
}
