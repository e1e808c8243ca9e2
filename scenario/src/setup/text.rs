//! Settings as text: the one spelling that forms, files and links share.

use std::fmt;

use super::Input;
use crate::limits;

/// Why a set-up, file, link or trace was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetupError {
    /// The field at fault, such as `pool.core_threads`; or `file`, `link`, `trace` or `session`.
    pub field: String,
    /// What is wrong and what is allowed.
    pub message: String,
}

impl SetupError {
    pub(crate) fn new(field: &str, message: impl fmt::Display) -> Self {
        Self { field: shorten(field.to_owned(), QUOTED_CHARS), message: message.to_string() }
    }

    pub(crate) fn not_allowed(field: &str, given: &str, allowed: impl fmt::Display) -> Self {
        let given = shorten(given.to_owned(), QUOTED_CHARS);
        Self::new(field, format!("{given:?} is not allowed; use {allowed}"))
    }

    /// Refuses input of more than `most` bytes.
    pub(crate) fn check_size(field: &str, bytes: usize, most: usize) -> Result<(), Self> {
        if bytes > most {
            return Err(Self::new(field, format!("too large; the limit is {most} bytes")));
        }
        Ok(())
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.message)
    }
}

impl std::error::Error for SetupError {}

/// How much of the user's text a message repeats.
pub(super) const QUOTED_CHARS: usize = 40;

/// Cuts `text` to `most` characters and marks the cut.
pub(crate) fn shorten(text: String, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}

/// Whether two names differ at most in letter case and word separators, as `CallerRuns` and `caller_runs` do.
pub(crate) fn same_name(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| !matches!(c, '_' | '-') && !c.is_whitespace()).map(|c| c.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

/// The value of a field.
pub(crate) trait Setting: Sized {
    fn show(&self) -> String;
    /// `None` if `input` does not allow the text.
    fn read(text: &str, input: Input) -> Option<Self>;
}

impl Setting for u32 {
    fn show(&self) -> String {
        self.to_string()
    }
    fn read(text: &str, input: Input) -> Option<Self> {
        let Input::Number { min, max, .. } = input else { return None };
        text.trim().parse().ok().filter(|&number| (min..=max).contains(&u64::from(number)))
    }
}

impl Setting for bool {
    fn show(&self) -> String {
        self.to_string()
    }
    fn read(text: &str, _: Input) -> Option<Self> {
        text.trim().to_ascii_lowercase().parse().ok()
    }
}

impl<T: Setting> Setting for Option<T> {
    fn show(&self) -> String {
        self.as_ref().map(T::show).unwrap_or_default()
    }
    fn read(text: &str, input: Input) -> Option<Self> {
        if text.trim().is_empty() { Some(None) } else { T::read(text, input).map(Some) }
    }
}

impl<T: Setting> Setting for Vec<T> {
    fn show(&self) -> String {
        self.iter().map(T::show).collect::<Vec<_>>().join(", ")
    }
    fn read(text: &str, input: Input) -> Option<Self> {
        let items = text.split(',').filter(|item| !item.trim().is_empty());
        items.map(|item| T::read(item, input)).collect::<Option<Self>>().filter(|list| !list.is_empty())
    }
}

/// Characters in a pool's name.
pub(super) const NAME_CHARS: usize = 24;

impl Setting for String {
    fn show(&self) -> String {
        self.clone()
    }
    fn read(text: &str, input: Input) -> Option<Self> {
        if input == Input::Script {
            return (text.len() <= limits::SCRIPT_BYTES).then(|| text.replace("\r\n", "\n"));
        }
        let name = text.trim();
        let plain = name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | ' '));
        (plain && (1..=NAME_CHARS).contains(&name.chars().count())).then(|| name.to_owned())
    }
}

/// Declares an enum whose variants have names in files and links.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$about])* $variant,)+ }

        impl $name {
            /// Every variant.
            pub const ALL: [Self; Self::NAMES.len()] = [$(Self::$variant),+];
            /// The name of every variant.
            pub const NAMES: &[&str] = &[$($text),+];

            /// The name in files and links.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl $crate::setup::text::Setting for $name {
            fn show(&self) -> String {
                self.name().to_owned()
            }
            fn read(text: &str, _: $crate::Input) -> Option<Self> {
                Self::ALL.into_iter().find(|one| $crate::setup::text::same_name(one.name(), text))
            }
        }
    };
}
pub(crate) use named;
