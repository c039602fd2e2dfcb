//! A real boot as the judge. These tests need root, to make namespaces.

mod audit;
mod classes;
mod configurations;
mod judge;
mod lab;
