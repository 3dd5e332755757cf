//! `cargo xtask tidy`: holds the crates to the layering in docs/architecture.md.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::files;
use crate::process::{Run, cargo};

/// Each published crate's folder, and the crates it may depend on.
const LAYERS: &[(&str, &[&str])] = &[
    ("core", &[]),
    ("ir", &["core"]),
    ("cfg", &["core"]),
    ("phi", &["core", "cfg"]),
    ("construct", &["core", "cfg", "phi"]),
    ("destruct", &["core", "cfg"]),
    ("structure", &["core", "cfg"]),
    ("check", &["core", "ir", "cfg"]),
    ("passes", &["core", "ir", "cfg", "phi", "construct", "destruct", "structure", "check"]),
    ("spirv", &["core", "ir", "cfg"]),
    ("testkit", &["core", "ir", "cfg", "check"]),
    (
        "phiweb",
        &[
            "core",
            "ir",
            "cfg",
            "phi",
            "construct",
            "destruct",
            "structure",
            "check",
            "passes",
            "spirv",
        ],
    ),
];

/// The `no_std` crates that work on anyone's IR, and the only outside packages they may use.
const GENERIC: [&str; 6] = ["core", "cfg", "phi", "construct", "destruct", "structure"];
const GENERIC_MAY_USE: [&str; 3] = ["index_vec", "hashbrown", "bitflags"];

/// What every published crate's folder holds.
pub const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

pub struct Package {
    pub name: String,
    pub version: String,
    pub published: bool,
    folder: PathBuf,
    dependencies: Vec<Dependency>,
}

struct Dependency {
    name: String,
    for_tests: bool,
    in_workspace: bool,
    has_version: bool,
}

impl Package {
    pub fn short_name(&self) -> &str {
        short(&self.name)
    }
}

fn short(name: &str) -> &str {
    name.strip_prefix("phiweb-").unwrap_or(name)
}

pub fn run() -> Result<()> {
    let packages = workspace()?;
    let mut faults = layering_faults(&packages);
    faults.extend(cycle_fault(&packages));
    for package in packages.iter().filter(|package| package.published) {
        faults.extend(source_faults(package)?);
    }
    if !faults.is_empty() {
        bail!("the workspace is untidy:\n  {}", faults.join("\n  "));
    }
    println!("tidy: {} packages follow the layering", packages.len());
    Ok(())
}

/// The members of the workspace.
pub fn workspace() -> Result<Vec<Package>> {
    let json = cargo().args(["metadata", "--no-deps", "--format-version", "1"]).read()?;
    let metadata: Value = serde_json::from_str(&json)?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let dependency = |value: &Value| Dependency {
        name: text(&value["name"]),
        for_tests: value["kind"] == "dev",
        in_workspace: value["path"].is_string(),
        has_version: value["req"] != "*",
    };
    let package = |value: &Value| Package {
        name: text(&value["name"]),
        version: text(&value["version"]),
        published: value["publish"].is_null(),
        folder: PathBuf::from(text(&value["manifest_path"])).with_file_name(""),
        dependencies: value["dependencies"]
            .as_array()
            .into_iter()
            .flatten()
            .map(dependency)
            .collect(),
    };
    Ok(metadata["packages"]
        .as_array()
        .context("cargo lists no packages")?
        .iter()
        .map(package)
        .collect())
}

fn layering_faults(packages: &[Package]) -> Vec<String> {
    let mut faults = Vec::new();
    for package in packages.iter().filter(|package| package.published) {
        let name = &package.name;
        let Some((_, allowed)) = LAYERS.iter().find(|layer| layer.0 == package.short_name()) else {
            faults.push(format!("{name} is published, but has no place in the layering"));
            continue;
        };
        let generic = GENERIC.contains(&package.short_name());
        for dependency in &package.dependencies {
            let other = dependency.name.as_str();
            let permitted = match dependency.in_workspace {
                true => allowed.contains(&short(other)),
                false => !generic || GENERIC_MAY_USE.contains(&other),
            };
            if !permitted && !dependency.for_tests {
                faults.push(format!("{name} may not depend on {other}"));
            } else if !permitted && dependency.in_workspace && dependency.has_version {
                faults.push(format!("{name}'s tests must name {other} by path alone"));
            }
        }
    }
    faults
}

/// Looks for a cycle, through the dependencies of tests too.
fn cycle_fault(packages: &[Package]) -> Option<String> {
    let depends = |package: &Package, on: &str| package.dependencies.iter().any(|d| d.name == on);
    // Peel off packages that use, or are used by, none of the rest. What stays lies on cycles.
    let mut rest: Vec<&Package> = packages.iter().collect();
    while let Some(end) = rest.iter().position(|package| {
        !rest.iter().any(|other| depends(package, &other.name))
            || !rest.iter().any(|other| depends(other, &package.name))
    }) {
        rest.remove(end);
    }
    let names: Vec<&str> = rest.iter().map(|package| package.name.as_str()).collect();
    (!names.is_empty()).then(|| format!("a dependency cycle runs through {}", names.join(", ")))
}

fn source_faults(package: &Package) -> Result<Vec<String>> {
    let name = &package.name;
    let source = files::read_text(&package.folder.join("src/lib.rs"))?;
    let lines: BTreeSet<&str> = source.lines().collect();
    let mut required = vec!["#![forbid(unsafe_code)]"];
    if GENERIC.contains(&package.short_name()) {
        required.push("#![no_std]");
    }
    let attributes = required.into_iter().filter(|attribute| !lines.contains(attribute));
    let licences = LICENCES.into_iter().filter(|file| !package.folder.join(file).exists());
    Ok(attributes.chain(licences).map(|missing| format!("{name} lacks {missing}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn package(name: &str, normal: &[&str], for_tests: &[&str]) -> Package {
        let dependency = |name: &&str| Dependency {
            name: name.to_string(),
            for_tests: for_tests.contains(name),
            in_workspace: name.starts_with("phiweb"),
            has_version: normal.contains(name),
        };
        Package {
            name: name.into(),
            version: "1.0.0".into(),
            published: true,
            folder: PathBuf::new(),
            dependencies: normal.iter().chain(for_tests).map(dependency).collect(),
        }
    }

    #[test]
    fn a_generic_crate_sees_neither_the_ir_nor_other_packages() {
        let uses = ["phiweb-cfg", "index_vec", "phiweb-ir", "rayon"];
        let destruct = package("phiweb-destruct", &uses, &["phiweb-testkit", "proptest"]);
        assert_eq!(
            layering_faults(&[destruct]),
            [
                "phiweb-destruct may not depend on phiweb-ir",
                "phiweb-destruct may not depend on rayon"
            ]
        );
    }

    #[test]
    fn a_cycle_through_tests_is_a_cycle() {
        let mut packages = vec![
            package("phiweb-core", &[], &[]),
            package("phiweb-testkit", &["phiweb-cfg"], &[]),
            package("phiweb-phi", &["phiweb-cfg"], &["phiweb-testkit"]),
            package("phiweb-cfg", &["phiweb-core"], &[]),
        ];
        assert_eq!(cycle_fault(&packages), None);
        packages[3] = package("phiweb-cfg", &["phiweb-core"], &["phiweb-testkit"]);
        assert_eq!(
            cycle_fault(&packages).unwrap(),
            "a dependency cycle runs through phiweb-testkit, phiweb-cfg"
        );
    }
}
