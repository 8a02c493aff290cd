//! Evaluates a file as an HCL template, with the text that the kubectl providers give. The `hcl` crate only parses it:
//! its evaluator converts no strings, which all variables are, and has neither sets nor `try`.

mod evaluate;
mod format;
mod functions;
mod value;

use std::collections::BTreeMap;

use self::evaluate::Scope;

/// Of brackets and directives within each other. The parser recurses.
const DEEPEST: usize = 64;

/// An upper bound on how deep its expressions and directives nest.
fn depth(text: &str) -> usize {
    let (mut open, mut directives, mut deepest) = (0usize, 0usize, 0);
    for (at, letter) in text.char_indices() {
        match letter {
            '$' | '%' if open == 0 && text[at + 1..].starts_with('{') => {
                let word = text[at + 2..].trim_start_matches(['~', ' ']);
                directives += usize::from(letter == '%' && (word.starts_with("if") || word.starts_with("for")));
                directives -= usize::from(letter == '%' && word.starts_with("end") && directives > 0);
            }
            '{' if open == 0 && text[..at].ends_with(['$', '%']) => open = 1,
            '{' | '[' | '(' if open > 0 => open += 1,
            '}' | ']' | ')' => open = open.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(open + directives);
    }
    deepest
}

/// An error quotes no value, which may be sensitive.
pub fn render(text: &str, variables: &BTreeMap<&str, &str>) -> Result<String, String> {
    if depth(text) > DEEPEST {
        return Err(format!("Its expressions are nested more than {DEEPEST} deep."));
    }
    let parsed = hcl::edit::parser::parse_template(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("At line {}: {}.", error.location().line(), error.message()))?;
    let variables = variables.iter().map(|(name, value)| (*name, (*value).into())).collect();
    Scope { variables, outer: None }.render(&parsed.into()).map_err(|error| error.message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named_and_quotes_no_value() {
        let variables = [("secret", "hunter2")].into();
        for (template, expected) in [
            ("${cidrhost(secret, 1)}", "calls cidrhost, a function that Keelson lacks"),
            ("${try(cidrhost(secret, 1), 1)}", "calls cidrhost"),
            ("${can(format(\"%e\", 1))}", "format with %e or %g"),
            ("${format(\"%.1f\", 0.15)}", "halfway"),
            ("${format(\"%99999999999s\", secret)}", "so large a width"),
            ("${length(toset([[1], [2]]))}", "a set of lists"),
            ("${regex(\"x\", secret)}", "calls regex with arguments that do not fit"),
            ("${yamldecode(\"[${secret}\")}", "calls yamldecode"),
            ("${try(other)}", "No argument"),
            ("${try(split(\",\", \"a\") == [\"a\"], 1)}", "a comparison of lists or maps"),
            ("${pow(10, 23)}", "so large a number"),
            ("${<<-E\n  %{ if true }\n  a\n  %{ endif }\n  E\n}", "indented heredoc"),
            ("${other}", "uses other"),
            ("${secret + 1}", "does not fit"),
            ("${1 / 0}", "does not fit"),
            ("%{ if secret }x%{ endif }", "neither true nor false"),
            ("${[secret]}", "not a string"),
            ("a\n${", "At line 2"),
            (&format!("${{{}", "(".repeat(9999)), "nested more than"),
        ] {
            let error = render(template, &variables).unwrap_err();
            assert!(error.contains(expected) && !error.contains("hunter2"), "{template}: {error}");
        }
    }
}
