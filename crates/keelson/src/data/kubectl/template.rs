//! Evaluates a file as an HCL template. The `hcl` crate parses it and evaluates its expressions. What Terraform's HCL does
//! in another way is here: converting strings, which all variables are, and stripping white space.

use std::collections::BTreeMap;

use hcl::edit::expr::{BinaryOperator, Expression, FuncArgs, FuncCall, UnaryOperator};
use hcl::edit::visit_mut::{self, VisitMut};
use hcl::edit::{Decorate, Ident};
use hcl::eval::{Context, ErrorKind, Evaluate};
use hcl::template::{Directive, Element, Strip};
use hcl::{Template, Value};

use super::functions;

const MOST_BYTES: usize = 64 << 20;
/// Of brackets and directives within each other. The parser recurses.
const DEEPEST: usize = 64;

/// Wraps each operand in the conversion that its operator implies.
struct Conversions;

fn convert(function: &'static str, operand: &mut Expression) {
    let mut inner = std::mem::replace(operand, Expression::null());
    inner.decor_mut().clear();
    *operand = FuncCall::new(Ident::new(function), FuncArgs::from(vec![inner])).into();
}

impl VisitMut for Conversions {
    fn visit_expr_mut(&mut self, expression: &mut Expression) {
        visit_mut::visit_expr_mut(self, expression);
        match expression {
            Expression::Conditional(conditional) => convert("tobool", &mut conditional.cond_expr),
            Expression::UnaryOp(operation) => {
                let function = if *operation.operator.value() == UnaryOperator::Not { "tobool" } else { "tonumber" };
                convert(function, &mut operation.expr);
            }
            Expression::BinaryOp(operation) => {
                let function = match operation.operator.value() {
                    BinaryOperator::Eq | BinaryOperator::NotEq => return,
                    BinaryOperator::And | BinaryOperator::Or => "tobool",
                    _ => "tonumber",
                };
                convert(function, &mut operation.lhs_expr);
                let is_divisor = matches!(operation.operator.value(), BinaryOperator::Div | BinaryOperator::Mod);
                convert(if is_divisor { functions::DIVISOR } else { function }, &mut operation.rhs_expr);
            }
            _ => {}
        }
    }
}

/// An error quotes no value, which may be sensitive.
fn evaluate(expression: &hcl::Expression, context: &Context<'_>) -> Result<Value, String> {
    expression.evaluate(context).map_err(|error| match error.kind() {
        ErrorKind::UndefinedVar(name) => format!("It uses {name}, which is in neither vars nor sensitive_vars."),
        ErrorKind::UndefinedFunc(name) => format!(
            "It calls {name}, a function that Keelson lacks here. Call it in the configuration, and pass the result in vars."
        ),
        ErrorKind::FuncCall(name, _) => format!("It calls {name} with arguments that do not fit, in `{expression}`."),
        _ => format!("A value does not fit in `{expression}`."),
    })
}

fn strip(element: &Element) -> (bool, bool) {
    let (first, last) = match element {
        Element::Literal(_) => (Strip::None, Strip::None),
        Element::Interpolation(interpolation) => (interpolation.strip, interpolation.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(it) => (it.if_strip, it.endif_strip),
            Directive::For(it) => (it.for_strip, it.endfor_strip),
        },
    };
    (first.strip_start(), last.strip_end())
}

/// A `~` reaches no further than the line next to it.
fn stripped(mut text: &str, after_tilde: bool, before_tilde: bool) -> &str {
    if after_tilde {
        let line = text.split_inclusive('\n').next().unwrap_or_default();
        text = &text[line.len() - line.trim_start().len()..];
    }
    if before_tilde {
        let line = text.split_inclusive('\n').next_back().unwrap_or_default();
        text = &text[..text.len() - (line.len() - line.trim_end().len())];
    }
    text
}

/// `opening` and `closing` are the marks of the directives around it.
fn write(
    template: &Template,
    context: &Context<'_>,
    [opening, closing]: [Strip; 2],
    out: &mut String,
) -> Result<(), String> {
    let elements = template.elements();
    for (index, element) in elements.iter().enumerate() {
        if out.len() > MOST_BYTES {
            return Err(format!("Its result is larger than the limit of {} MiB.", MOST_BYTES >> 20));
        }
        match element {
            Element::Literal(text) => {
                let after = index.checked_sub(1).map_or(opening.strip_end(), |at| strip(&elements[at]).1);
                let before = elements.get(index + 1).map_or(closing.strip_start(), |next| strip(next).0);
                out.push_str(stripped(text, after, before));
            }
            Element::Interpolation(it) => {
                let text = functions::string(&evaluate(&it.expr, context)?);
                out.push_str(&text.map_err(|_| format!("`{}` is not a string, a number or a boolean.", it.expr))?);
            }
            Element::Directive(directive) => write_directive(directive, context, out)?,
        }
    }
    Ok(())
}

fn write_directive(directive: &Directive, context: &Context<'_>, out: &mut String) -> Result<(), String> {
    match directive {
        Directive::If(it) => {
            let holds = functions::boolean(&evaluate(&it.cond_expr, context)?);
            match (holds.map_err(|_| format!("`{}` is neither true nor false.", it.cond_expr))?, &it.false_template) {
                (true, None) => write(&it.true_template, context, [it.if_strip, it.endif_strip], out),
                (true, Some(_)) => write(&it.true_template, context, [it.if_strip, it.else_strip], out),
                (false, Some(otherwise)) => write(otherwise, context, [it.else_strip, it.endif_strip], out),
                (false, None) => Ok(()),
            }
        }
        Directive::For(it) => {
            let entries: Vec<(Value, Value)> = match evaluate(&it.collection_expr, context)? {
                Value::Array(items) => (0u64..).map(Value::from).zip(items).collect(),
                Value::Object(members) => {
                    BTreeMap::from_iter(members).into_iter().map(|(k, v)| (k.into(), v)).collect()
                }
                _ => return Err(format!("`{}` is neither a list nor a map.", it.collection_expr)),
            };
            let mut inner = context.clone();
            for (key, value) in entries {
                it.key_var.iter().for_each(|name| inner.declare_var(name.clone(), key.clone()));
                inner.declare_var(it.value_var.clone(), value);
                write(&it.template, &inner, [it.for_strip, it.endfor_strip], out)?;
            }
            Ok(())
        }
    }
}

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

pub fn render(text: &str, variables: &BTreeMap<&str, &str>) -> Result<String, String> {
    if depth(text) > DEEPEST {
        return Err(format!("Its expressions are nested more than {DEEPEST} deep."));
    }
    let mut parsed = hcl::edit::parser::parse_template(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("At line {}: {}.", error.location().line(), error.message()))?;
    Conversions.visit_template_mut(&mut parsed);
    let mut context = functions::context();
    variables.iter().for_each(|(name, value)| context.declare_var(hcl::Identifier::unchecked(*name), *value));
    let mut out = String::new();
    write(&parsed.into(), &context, [Strip::None; 2], &mut out).map(|()| out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named_and_quotes_no_value() {
        let variables = [("secret", "hunter2")].into();
        for (template, expected) in [
            ("${cidrhost(secret, 1)}", "calls cidrhost, a function that Keelson lacks"),
            ("${other}", "uses other"),
            ("${secret + 1}", "calls tonumber"),
            ("${1 / 0}", "do not fit"),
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
