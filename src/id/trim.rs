//! Removes what copying, saving and quoting put around a value. Every reader of people's text uses this.

pub(crate) const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

/// `text` without the spaces, line ends, byte-order mark and pairs of quotes around it.
///
/// A quote at one end only stays. It may be the last character of a password, or show that the value
/// was cut short.
pub fn unwrapped(text: &str) -> &str {
    let mut text = unpadded(text);
    while let Some(inside) = text.strip_prefix(QUOTES).and_then(|rest| rest.strip_suffix(QUOTES)) {
        text = unpadded(inside);
    }
    text
}

/// The first step of [`unwrapped`], for text in which a quote has a meaning.
pub fn unpadded(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}
