//! The scenario file and the share link: two spellings of one list of fields.

use std::fmt::Write;

use toml::{Table, Value};

use super::fields::split;
use super::text::same_name;
use super::{FIELDS, Field, Input, Setup};
use crate::error::{QUOTED_CHARS, shorten};
use crate::{SetupError, limits};

/// The version of the file, link and trace formats. The fields' defaults are part of it.
pub(crate) const FORMAT: u32 = 1;

/// Fields whose default depends on another field, so that a link must spell them out.
const DEPENDENT: [&str; 3] = ["pool.core_threads", "pool.max_threads", "tasks.size"];

impl Setup {
    /// The scenario file, with every field that has a value.
    pub fn to_toml(&self) -> String {
        let mut file = format!("format = {FORMAT}\n");
        let mut current_table = "";
        for field in FIELDS {
            let (table, key) = split(field.name);
            if table != current_table {
                current_table = table;
                let _ = writeln!(file, "\n[{table}]");
            }
            let text = field.get(self);
            if !text.is_empty() || field.input == Input::Script {
                let _ = writeln!(file, "{key} = {}", to_value(&text, field.input, field.entry));
            }
        }
        file
    }

    /// Reads and validates a scenario file. Fields that it leaves out take their defaults.
    pub fn from_toml(bytes: &[u8]) -> Result<Self, SetupError> {
        SetupError::check_size("file", bytes.len(), limits::FILE_BYTES)?;
        let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
            SetupError::new("file", "not UTF-8 text; save it as UTF-8, which TOML requires")
        })?;
        let table: Table = text.parse().map_err(|error: toml::de::Error| {
            let before = &bytes[..error.span().map_or(0, |span| span.start).min(bytes.len())];
            let line = before.split(|&byte| byte == b'\n').count();
            // Quoting the line shows up look-alikes, such as a no-break space.
            let quoted = shorten(text.lines().nth(line - 1).unwrap_or_default().into(), QUOTED_CHARS);
            SetupError::new(
                "file",
                format!("line {line} ({quoted:?}) is not valid TOML: {}", error.message()),
            )
        })?;
        let mut pairs = Vec::new();
        flatten("", &table, &mut pairs);
        Self::from_pairs(pairs)
    }

    /// What follows `#` in a share link: the format and the fields that differ from their defaults.
    pub fn to_link(&self) -> String {
        let defaults = Self::default();
        let changed = FIELDS
            .iter()
            .filter(|field| DEPENDENT.contains(&field.name) || field.get(self) != field.get(&defaults));
        form_urlencoded::Serializer::new(format!("format={FORMAT}"))
            .extend_pairs(changed.map(|field| (field.name, field.get(self))))
            .finish()
    }

    /// Reads and validates a link's fragment, with or without its `#`.
    pub fn from_link(fragment: &str) -> Result<Self, SetupError> {
        SetupError::check_size("link", fragment.len(), limits::FILE_BYTES)?;
        let fragment = fragment.trim().trim_start_matches('#');
        Self::from_pairs(form_urlencoded::parse(fragment.as_bytes()).into_owned().collect())
    }

    fn from_pairs(pairs: Vec<(String, String)>) -> Result<Self, SetupError> {
        // The version comes first: a later format's fields would only give misleading errors.
        let (formats, pairs): (Vec<_>, Vec<_>) =
            pairs.into_iter().partition(|(name, _)| same_name(name, "format"));
        if formats.is_empty() {
            return Err(SetupError::new("format", format!("missing; begin with format = {FORMAT}")));
        }
        if let Some((_, other)) = formats.iter().find(|(_, version)| version.trim().parse() != Ok(FORMAT)) {
            return Err(SetupError::not_allowed(
                "format",
                other,
                format!("{FORMAT}, the one this version reads"),
            ));
        }

        let mut given = std::collections::BTreeMap::new();
        for (name, text) in pairs {
            let field = Field::find(&name)?;
            if given.insert(field.name, text).is_some() {
                return Err(SetupError::new(field.name, "given twice; keep one"));
            }
        }
        let mut setup = Self::default();
        for field in FIELDS {
            given.get(field.name).map_or(Ok(()), |text| setup.set(field.name, text))?;
        }
        // As in the library's builder, one size alone sets both.
        match (given.contains_key("pool.core_threads"), given.contains_key("pool.max_threads")) {
            (true, false) => setup.pool.max_threads = setup.pool.core_threads.max(1),
            (false, true) => setup.pool.core_threads = setup.pool.max_threads,
            _ => {}
        }
        setup.validate()?;
        Ok(setup)
    }
}

fn to_value(text: &str, input: Input, entry: Input) -> Value {
    match input {
        Input::Number { .. } => text.parse().map_or_else(|_| text.into(), Value::Integer),
        Input::Flag => Value::Boolean(text == "true"),
        Input::List => {
            let entry = if entry == Input::List { Input::Text } else { entry };
            Value::Array(text.split(", ").map(|text| to_value(text, entry, entry)).collect())
        }
        Input::Choice(_) | Input::Text | Input::Script => text.into(),
    }
}

fn flatten(prefix: &str, table: &Table, pairs: &mut Vec<(String, String)>) {
    for (key, value) in table {
        match value {
            Value::Table(inner) => flatten(&format!("{prefix}{key}."), inner, pairs),
            _ => pairs.push((format!("{prefix}{key}"), to_text(value))),
        }
    }
}

fn to_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(entries) => entries.iter().map(to_text).collect::<Vec<_>>().join(", "),
        _ => value.to_string(),
    }
}
