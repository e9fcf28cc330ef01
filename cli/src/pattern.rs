//! Patterns that choose methods.

use std::str::FromStr;

use wildmatch::WildMatch;

/// `pkg.Class::method`, with `*` wildcards and an optional descriptor. A class alone stands for all its methods.
#[derive(Clone, Debug)]
pub struct Pattern {
    class: WildMatch,
    method: WildMatch,
    descriptor: WildMatch,
}

impl FromStr for Pattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, descriptor) = text.split_at(text.find('(').unwrap_or(text.len()));
        let (class, method) = name.split_once("::").unwrap_or((name, "*"));
        if class.is_empty() || method.is_empty() {
            return Err("expected pkg.Class::method, in which * matches anything");
        }
        // The return type may be left out.
        let rest = if descriptor.is_empty() || descriptor.ends_with(')') { "*" } else { "" };
        Ok(Self {
            class: WildMatch::new(&class.replace('/', ".")),
            method: WildMatch::new(method),
            descriptor: WildMatch::new(&format!("{descriptor}{rest}")),
        })
    }
}

impl Pattern {
    pub fn matches(&self, name: &str, descriptor: &str) -> bool {
        let (class, method) = name.rsplit_once("::").unwrap_or(("", name));
        self.class.matches(class) && self.method.matches(method) && self.descriptor.matches(descriptor)
    }
}

/// Chooses the methods that match one of `only`, if there are any, and none of `exclude`.
pub struct Filter {
    pub only: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
}

impl Filter {
    /// Whether some method of the class with this internal name could be chosen.
    pub fn may_allow_class(&self, class: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|pattern| pattern.class.matches(&class.replace('/', ".")))
    }

    /// Whether a method is chosen, given a name such as `pkg.Class::method`.
    pub fn allows(&self, name: &str, descriptor: &str) -> bool {
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(name, descriptor));
        (self.only.is_empty() || any(&self.only)) && !any(&self.exclude)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_whole_names() {
        let matches = |pattern: &&str| pattern.parse::<Pattern>().unwrap().matches("a.B$C::get", "([La/B;)I");
        let yes = ["*", "a.B$C", "a/B$C::get", "*::g*", "*$C::get([La/B;)I", "*::get([La/B;)", "*::*(*)I"];
        let no = ["B$C::get", "a.B", "*::ge", "*::get()", "*::get(*)V", "get"];
        assert_eq!((yes.iter().find(|pattern| !matches(pattern)), no.into_iter().find(matches)), (None, None));
        assert!(["", "::get", "a.B::"].iter().all(|pattern| pattern.parse::<Pattern>().is_err()));
    }
}
