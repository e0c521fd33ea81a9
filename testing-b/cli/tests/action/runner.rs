//! Runs the steps of `action.yml` as GitHub's runner would, with stand-ins for the other actions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use regex::{Captures, Regex};
use scratch::{Outcome, Scratch, workspace};
use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use crate::github::{GitHub, REPOSITORY, TOKEN};

/// One job, in a fresh `../job` beside the repository. Caches and artifacts outlast it.
pub(crate) struct Job<'a> {
    repo: &'a Scratch,
    /// What expressions can name, such as `inputs.mode`.
    context: BTreeMap<String, String>,
    variables: Vec<(&'static str, String)>,
    pub(crate) log: String,
    pub(crate) has_passed: bool,
}

impl<'a> Job<'a> {
    /// Checks out the commit `revision` of `repo`, at a depth of 1.
    pub(crate) fn new(
        repo: &'a Scratch,
        github: &GitHub,
        revision: &str,
        event: (&str, &Value),
    ) -> Self {
        _ = fs::remove_dir_all(repo.beside("job"));
        // The stub harness is `../harness` to the clone too.
        repo.write("../job/event.json", &event.1.to_string());
        std::os::unix::fs::symlink(repo.beside("harness"), repo.beside("job/harness")).unwrap();
        let commit = repo.git(&format!("rev-parse {revision}"));
        repo.git("init -q ../job/clone");
        let url = format!("file://{}", repo.root.display()).replace(' ', "%20");
        for line in [
            format!("remote add origin {url}"),
            format!("fetch -q --no-tags --depth=1 origin {commit}"),
            format!("checkout -q {commit}"),
        ] {
            repo.git(&format!("-C ../job/clone {line}"));
        }

        let path = |name: &str| format!("{}/{name}", repo.beside("job").display());
        let context = [
            ("github.token", TOKEN.into()),
            ("runner.temp", path("temp")),
        ];
        Self {
            repo,
            context: context.map(|(name, value)| (name.to_owned(), value)).into(),
            variables: vec![
                ("GITHUB_ACTION_PATH", workspace().display().to_string()),
                ("GITHUB_API_URL", github.url.clone()),
                ("GITHUB_EVENT_NAME", event.0.into()),
                ("GITHUB_EVENT_PATH", path("event.json")),
                ("GITHUB_OUTPUT", path("output")),
                ("GITHUB_PATH", path("path")),
                ("GITHUB_REPOSITORY", REPOSITORY.into()),
                ("GITHUB_SERVER_URL", "https://example.invalid".into()),
                ("GITHUB_SHA", commit),
                ("GITHUB_STEP_SUMMARY", path("summary")),
                ("RUNNER_ARCH", "X64".into()),
                ("RUNNER_OS", "Linux".into()),
                ("RUNNER_TEMP", path("temp")),
                ("XDG_CACHE_HOME", path("cache")),
                ("no_proxy", "127.0.0.1".into()),
            ],
            log: String::new(),
            has_passed: true,
        }
    }

    /// Runs the action's steps until one fails.
    pub(crate) fn run(mut self, inputs: &[(&str, &str)]) -> Self {
        let text = fs::read_to_string(workspace().join("action.yml")).unwrap();
        let action = YamlLoader::load_from_str(&text).unwrap().remove(0);
        for (name, input) in action["inputs"].as_hash().unwrap() {
            let name = name.as_str().unwrap();
            let given = inputs.iter().rev().find(|it| it.0 == name);
            let value = given.map_or_else(|| self.expand(&input["default"]), |it| it.1.into());
            self.context.insert(format!("inputs.{name}"), value);
        }
        for step in action["runs"]["steps"].as_vec().unwrap() {
            if !self.has_passed || !step["if"].as_str().is_none_or(|it| self.holds(it)) {
                continue;
            }
            let outputs = match step["uses"].as_str() {
                Some(other) if self.is_down(other) => {
                    self.has_passed = step["continue-on-error"].as_bool() == Some(true);
                    continue;
                }
                Some(other) => Vec::from_iter(self.stand_in(other, &step["with"])),
                None => self.shell(step),
            };
            let id = step["id"].as_str().unwrap_or_default();
            for (name, value) in outputs {
                self.context
                    .insert(format!("steps.{id}.outputs.{name}"), value);
            }
        }
        let outcome = self.expand(&action["outputs"]["outcome"]["value"]);
        self.context.insert("outcome".into(), outcome);
        self
    }

    /// The value of a name in an expression. The action's own output is `outcome`.
    pub(crate) fn value(&self, name: &str) -> &str {
        self.context.get(name).map_or("", String::as_str)
    }

    pub(crate) fn summary(&self) -> String {
        self.repo.read("../job/summary")
    }

    fn expand(&self, text: &Yaml) -> String {
        let expression = Regex::new(r"\$\{\{ (\S+) \}\}").unwrap();
        let value = |found: &Captures<'_>| self.value(&found[1]).to_owned();
        (expression.replace_all(text.as_str().unwrap_or_default(), value)).into_owned()
    }

    fn holds(&self, condition: &str) -> bool {
        (condition.split(" && ")).all(|part| match Vec::from_iter(part.split(' '))[..] {
            [name, "==", text] => format!("'{}'", self.value(name)) == text,
            [name, "!=", text] => format!("'{}'", self.value(name)) != text,
            _ => panic!("cannot read {part}"),
        })
    }

    /// Runs a step's script, and returns its outputs.
    fn shell(&mut self, step: &Yaml) -> Vec<(String, String)> {
        let script = step["run"].as_str().unwrap();
        assert!(
            !script.contains("${{"),
            "text could become a command in {script}"
        );
        self.repo.write("../job/output", "");
        let added = fs::read_to_string(self.repo.beside("job/path")).unwrap_or_default();
        let inherited = env::var_os("PATH").unwrap();
        let path = (added.lines().map(PathBuf::from))
            .chain([self.repo.beside("tools")])
            .chain(env::split_paths(&inherited));

        let mut bash = self.repo.command("bash");
        let directory = self.expand(&step["working-directory"]);
        bash.args(["-eo", "pipefail", "-c", script])
            .current_dir(self.repo.beside("job/clone").join(directory))
            .envs(self.variables.iter().cloned())
            .env("PATH", env::join_paths(path).unwrap());
        for (name, value) in step["env"].as_hash().into_iter().flatten() {
            bash.env(name.as_str().unwrap(), self.expand(value));
        }
        let outcome = Outcome::of(&mut bash);
        self.has_passed = outcome.code == Some(0);
        self.log += &(outcome.stdout + &outcome.stderr);

        let outputs = self.repo.read("../job/output");
        let pairs =
            (outputs.split_terminator("\nEND\n")).map(|it| it.split_once("<<END\n").unwrap());
        pairs
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    /// Whether the file `../down` names this action, which then fails.
    fn is_down(&self, action: &str) -> bool {
        fs::read_to_string(self.repo.beside("down")).is_ok_and(|it| action.starts_with(&it))
    }

    /// Does what another action would, in `../caches` or `../artifacts`. Returns its output.
    fn stand_in(&self, action: &str, with: &Yaml) -> Option<(String, String)> {
        let [path, key, name] = ["path", "key", "name"].map(|input| self.expand(&with[input]));
        let cache = self.repo.beside("caches").join(key);
        let entries =
            (path.lines().zip(0..)).map(|(it, n)| (Path::new(it), cache.join(n.to_string())));
        let artifacts = self.repo.beside("artifacts");
        match action.split_once('@').unwrap().0 {
            "actions/cache/restore" => {
                entries.for_each(|(place, kept)| self.copy(&kept, place));
                return Some(("cache-hit".into(), cache.exists().to_string()));
            }
            // As on GitHub, the first cache of a key stays.
            "actions/cache/save" if cache.exists() => {}
            "actions/cache/save" => entries.for_each(|(place, kept)| self.copy(place, &kept)),
            "actions/upload-artifact" => {
                _ = fs::remove_dir_all(artifacts.join(&name));
                self.copy(Path::new(&path), &artifacts.join(&name));
                return Some((
                    "artifact-url".into(),
                    format!("https://example.invalid/{name}"),
                ));
            }
            "actions/download-artifact" => {
                let pattern = glob::Pattern::new(&self.expand(&with["pattern"])).unwrap();
                (fs::read_dir(artifacts).into_iter().flatten().flatten())
                    .filter(|entry| pattern.matches(entry.file_name().to_str().unwrap()))
                    .for_each(|entry| self.copy(&entry.path(), Path::new(&path)));
            }
            other => panic!("{other} has no stand-in"),
        }
        None
    }

    /// Copies a file, or what a directory holds, into `directory`.
    fn copy(&self, from: &Path, directory: &Path) {
        if from.exists() {
            fs::create_dir_all(directory).unwrap();
            let from = if from.is_dir() {
                from.join(".")
            } else {
                from.into()
            };
            Outcome::of(self.repo.command("cp").arg("-Rp").arg(from).arg(directory)).exits(0);
        }
    }
}
