//! Settings as text: the one spelling that forms, files and links share.

use super::Input;
use crate::limits;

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

/// An enum whose variants have names in files and links.
pub(crate) trait Choice: Copy + PartialEq + 'static {
    const VARIANTS: &[Self];
    /// In the same order.
    const NAMES: &[&str];
}

impl<T: Choice> Setting for T {
    fn show(&self) -> String {
        T::VARIANTS.iter().zip(T::NAMES).filter(|(one, _)| *one == self).map(|(_, name)| *name).collect()
    }
    fn read(text: &str, _: Input) -> Option<Self> {
        T::NAMES.iter().position(|name| same_name(name, text)).map(|index| T::VARIANTS[index])
    }
}

/// Makes a [`Choice`] of an enum that exists.
macro_rules! choice {
    ($name:ident { $($variant:ident = $text:literal),+ $(,)? }) => {
        impl $crate::setup::text::Choice for $name {
            const VARIANTS: &[Self] = &[$(Self::$variant),+];
            const NAMES: &[&str] = &[$($text),+];
        }
    };
}

/// Declares an enum and makes a [`Choice`] of it.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$about])* $variant,)+ }

        $crate::setup::text::choice!($name { $($variant = $text),+ });

        impl $name {
            /// Every variant.
            pub const ALL: [Self; [$($text),+].len()] = [$(Self::$variant),+];

            /// The name in files and links.
            pub fn name(self) -> &'static str {
                <Self as $crate::setup::text::Choice>::NAMES[self as usize]
            }
        }
    };
}
pub(crate) use {choice, named};
