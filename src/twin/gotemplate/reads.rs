//! The fields of its data that a template may read.

use gotmpl::Value as Go;
use gotmpl::parse::{Expr, ListNode, Node, PipeNode, SmolStr};

/// Paths into the data. Each stands for all that is below it too.
#[derive(Clone, Default)]
pub struct Reads(Vec<Vec<SmolStr>>);

impl FromIterator<Self> for Reads {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        let mut paths: Vec<_> = all.into_iter().flat_map(|reads| reads.0).collect();
        paths.sort();
        paths.dedup();
        Self(paths)
    }
}

impl Reads {
    pub fn of(tree: &ListNode) -> Self {
        let mut reads = Self::default();
        reads.list(tree, true);
        Self::from_iter([reads])
    }

    /// For a path such as `name.list[0].key`.
    pub fn of_variable(path: &str) -> Self {
        let before_index = path.split('[').next().unwrap_or_default();
        Self(vec![before_index.split('.').map(Into::into).collect()])
    }

    /// Whether any part of the value at this path may be read.
    pub fn includes(&self, path: &[&str]) -> bool {
        let agrees = |read: &Vec<SmolStr>| read.iter().zip(path).all(|(a, b)| a == b);
        self.0.iter().any(agrees)
    }

    pub fn paths(&self) -> impl Iterator<Item = &[SmolStr]> {
        self.0.iter().map(Vec::as_slice)
    }

    /// What is at these paths.
    pub fn values(&self, data: &Go) -> Vec<Go> {
        self.0.iter().map(|path| follow(data, path)).collect()
    }

    /// Inside `with` and `range`, the dot is a value that was read already.
    fn list(&mut self, list: &ListNode, dot_is_data: bool) {
        for node in &list.nodes {
            match node {
                Node::Action(action) => self.pipe(&action.pipe, dot_is_data),
                Node::If(branch) | Node::With(branch) | Node::Range(branch) => {
                    self.pipe(&branch.pipe, dot_is_data);
                    self.list(&branch.body, dot_is_data && matches!(node, Node::If(_)));
                    if let Some(body) = &branch.else_body {
                        self.list(body, dot_is_data);
                    }
                }
                Node::Template(included) => match &included.pipe {
                    Some(pipe) => self.pipe(pipe, dot_is_data),
                    None => self.expression(&Expr::Dot(included.pos), dot_is_data),
                },
                Node::List(inner) => self.list(inner, dot_is_data),
                _ => {}
            }
        }
    }

    fn pipe(&mut self, pipe: &PipeNode, dot_is_data: bool) {
        for argument in pipe.commands.iter().flat_map(|command| &command.args) {
            self.expression(argument, dot_is_data);
        }
    }

    fn expression(&mut self, expression: &Expr, dot_is_data: bool) {
        match expression {
            Expr::Dot(_) if dot_is_data => self.0.push(Vec::new()),
            Expr::Field(_, path) if dot_is_data => self.0.push(path.clone()),
            Expr::Variable(_, name, path) if name == "$" => self.0.push(path.clone()),
            Expr::Pipe(_, inner) => self.pipe(inner, dot_is_data),
            Expr::Chain(_, inner, _) => self.expression(inner, dot_is_data),
            _ => {}
        }
    }
}

/// The value at a path, or the one that is in its way, each with the number of steps to it.
fn follow(data: &Go, path: &[SmolStr]) -> Go {
    let mut value = data;
    let mut steps = 0;
    for name in path {
        let Go::Map(fields) = value else { break };
        value = fields.get(name.as_str()).unwrap_or(&Go::Nil);
        steps += 1;
    }
    vec![Go::Int(steps), value.clone()].into()
}
