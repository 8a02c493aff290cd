//! Evaluates templates and expressions, each of which may hold the other.

use std::collections::BTreeMap;

use hcl::expr::{
    BinaryOperator, ForExpr, FuncCall, HeredocStripMode, Operation, TemplateExpr, TraversalOperator, UnaryOperator,
};
use hcl::template::{Directive, Element, Strip};
use hcl::{Expression, Identifier, ObjectKey, Template};

use super::functions;
use super::value::{Fault, Outcome, Value, some, unified};

const MOST_BYTES: usize = 64 << 20;
const ADVICE: &str = "Work it out in the configuration, and pass the result in vars.";

pub struct Error {
    pub message: String,
    /// The original may accept the template, so `try` and `can` pass this on.
    is_ours: bool,
}

type Result<T = Value> = std::result::Result<T, Error>;

fn mistake(message: String) -> Error {
    Error { message, is_ours: false }
}

fn limit(message: String) -> Error {
    Error { message, is_ours: true }
}

fn fitted<T>(outcome: Outcome<T>, expression: &Expression) -> Result<T> {
    outcome.map_err(|fault| match fault {
        Fault::Unfit => mistake(format!("A value does not fit in `{expression}`.")),
        Fault::Lacking(what) => limit(format!("Keelson cannot evaluate `{expression}`, since it has {what}. {ADVICE}")),
    })
}

/// `None` for a mistake in the template.
fn caught(result: Result) -> Result<Option<Value>> {
    result.map(Some).or_else(|error| if error.is_ours { Err(error) } else { Ok(None) })
}

fn operate(left: &Value, operator: BinaryOperator, right: &Value) -> Outcome {
    let calculate = |exact: fn(i128, i128) -> Option<i128>, rounded: fn(f64, f64) -> f64| match left
        .whole()
        .ok()
        .zip(right.whole().ok())
        .and_then(|(left, right)| exact(left, right))
    {
        Some(whole) => Ok(Value::Whole(whole)),
        None => Value::from_calculation(rounded(left.float()?, right.float()?)),
    };
    let is_list_or_map = matches!(left, Value::List(_) | Value::Map(_));
    // To HCL a list never equals a tuple, nor a map an object, and we do not tell those apart.
    if matches!(operator, BinaryOperator::Eq | BinaryOperator::NotEq) && is_list_or_map && left == right {
        return Err(Fault::Lacking("a comparison of lists or maps"));
    }
    Ok(match operator {
        BinaryOperator::Eq => (left == right).into(),
        BinaryOperator::NotEq => (left != right).into(),
        BinaryOperator::And => (left.boolean()? & right.boolean()?).into(),
        BinaryOperator::Or => (left.boolean()? | right.boolean()?).into(),
        BinaryOperator::Less => left.compare(right)?.is_lt().into(),
        BinaryOperator::LessEq => left.compare(right)?.is_le().into(),
        BinaryOperator::Greater => left.compare(right)?.is_gt().into(),
        BinaryOperator::GreaterEq => left.compare(right)?.is_ge().into(),
        BinaryOperator::Plus => calculate(i128::checked_add, |a, b| a + b)?,
        BinaryOperator::Minus => calculate(i128::checked_sub, |a, b| a - b)?,
        BinaryOperator::Mul => calculate(i128::checked_mul, |a, b| a * b)?,
        BinaryOperator::Div => calculate(|a, b| a.checked_div(b).filter(|it| it * b == a), |a, b| a / b)?,
        BinaryOperator::Mod => calculate(i128::checked_rem, |a, b| a % b)?,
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

pub struct Scope<'a> {
    pub variables: BTreeMap<&'a str, Value>,
    pub outer: Option<&'a Scope<'a>>,
}

impl Scope<'_> {
    fn variable(&self, name: &str) -> Option<&Value> {
        self.variables.get(name).or_else(|| self.outer?.variable(name))
    }

    /// The scope of each round of a `for`.
    fn rounds<'a>(
        &'a self,
        key_name: Option<&'a Identifier>,
        value_name: &'a Identifier,
        collection: &Expression,
    ) -> Result<impl Iterator<Item = Scope<'a>>> {
        let entries = self.value(collection)?.entries();
        let entries = entries.map_err(|_| mistake(format!("`{collection}` is neither a list nor a map.")))?;
        Ok(entries.into_iter().map(move |(key, value)| {
            let key = key_name.map(|name| (name.as_str(), key));
            Scope { variables: key.into_iter().chain([(value_name.as_str(), value)]).collect(), outer: Some(self) }
        }))
    }

    fn holds(&self, condition: &Expression) -> Result<bool> {
        self.value(condition)?.boolean().map_err(|_| mistake(format!("`{condition}` is neither true nor false.")))
    }

    fn text(&self, expression: &Expression) -> Result<String> {
        let text = self.value(expression)?.text();
        text.map_err(|_| mistake(format!("`{expression}` is not a string, a number or a boolean.")))
    }

    fn value(&self, expression: &Expression) -> Result {
        let unreadable = || limit(format!("Keelson cannot evaluate `{expression}`."));
        match expression {
            Expression::Null => Ok(Value::Null),
            Expression::Bool(flag) => Ok((*flag).into()),
            Expression::Number(number) => fitted(Value::from(number.to_string()).number(), expression),
            Expression::String(text) => Ok(text.as_str().into()),
            Expression::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Expression::Object(members) => {
                let name = |key: &ObjectKey| match key {
                    ObjectKey::Expression(key) => self.text(key),
                    name => Ok(name.to_string()),
                };
                Ok(Value::Map(
                    members.iter().map(|(key, it)| Ok((name(key)?, self.value(it)?))).collect::<Result<_>>()?,
                ))
            }
            Expression::TemplateExpr(text) => {
                let template = Template::from_expr(text).map_err(|_| unreadable())?;
                let is_indented = matches!(&**text, TemplateExpr::Heredoc(it) if it.strip == HeredocStripMode::Indent);
                if is_indented && template.elements().iter().any(|it| matches!(it, Element::Directive(_))) {
                    return fitted(Err(Fault::Lacking("a directive in an indented heredoc")), expression);
                }
                match template.elements() {
                    [Element::Interpolation(only)] => self.value(&only.expr),
                    _ => Ok(self.render(&template)?.into()),
                }
            }
            Expression::Variable(name) => (self.variable(name.as_str()).cloned()).ok_or_else(|| {
                mistake(format!("It uses {}, which is in neither vars nor sensitive_vars.", name.as_str()))
            }),
            Expression::Traversal(it) => self.traverse(self.value(&it.expr)?, &it.operators, expression),
            Expression::FuncCall(call) => self.call(call, expression),
            Expression::Parenthesis(inner) => self.value(inner),
            Expression::Conditional(it) => {
                let [chosen, other] = match self.holds(&it.cond_expr)? {
                    true => [&it.true_expr, &it.false_expr],
                    false => [&it.false_expr, &it.true_expr],
                };
                let chosen = self.value(chosen)?;
                // The other result only has a say in the type.
                Ok(unified(vec![chosen, self.value(other).unwrap_or(Value::Null)]).swap_remove(0))
            }
            Expression::Operation(operation) => {
                let result = match &**operation {
                    Operation::Binary(it) => {
                        operate(&self.value(&it.lhs_expr)?, it.operator, &self.value(&it.rhs_expr)?)
                    }
                    Operation::Unary(it) if it.operator == UnaryOperator::Not => Ok((!self.holds(&it.expr)?).into()),
                    Operation::Unary(it) => operate(&Value::Whole(0), BinaryOperator::Minus, &self.value(&it.expr)?),
                };
                fitted(result, expression)
            }
            Expression::ForExpr(it) => self.collect(it, expression),
            _ => Err(unreadable()),
        }
    }

    fn traverse(&self, mut value: Value, mut steps: &[TraversalOperator], whole: &Expression) -> Result {
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            let key = match step {
                TraversalOperator::GetAttr(name) => name.as_str().into(),
                TraversalOperator::Index(index) => self.value(index)?,
                TraversalOperator::LegacyIndex(index) => Value::Whole((*index).into()),
                TraversalOperator::AttrSplat | TraversalOperator::FullSplat => {
                    let applies_to_each = |next: &&TraversalOperator| {
                        *step == TraversalOperator::FullSplat
                            || matches!(next, TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_))
                    };
                    let (each, after) = rest.split_at(rest.iter().take_while(applies_to_each).count());
                    let items = match value {
                        Value::List(items) | Value::Set(items) => items,
                        Value::Null => Vec::new(),
                        single => vec![single],
                    };
                    value = items.into_iter().map(|item| self.traverse(item, each, whole)).collect::<Result>()?;
                    steps = after;
                    continue;
                }
            };
            value = fitted(value.index(&key), whole)?;
        }
        Ok(value)
    }

    fn call(&self, call: &FuncCall, whole: &Expression) -> Result {
        let name = call.name.to_string();
        match (name.as_str(), &call.args[..]) {
            ("can", [argument]) => return Ok(caught(self.value(argument))?.is_some().into()),
            ("try", arguments) => {
                let first = arguments.iter().find_map(|argument| caught(self.value(argument)).transpose());
                return first.unwrap_or_else(|| Err(mistake(format!("No argument of `{whole}` has a value."))));
            }
            _ => {}
        }
        let function = functions::find(&name)
            .ok_or_else(|| limit(format!("It calls {name}, a function that Keelson lacks here. {ADVICE}")))?;
        let mut arguments = call.args.iter().map(|it| self.value(it)).collect::<Result<Vec<Value>>>()?;
        if let Some(last) = arguments.pop_if(|_| call.expand_final) {
            arguments.extend_from_slice(fitted(last.items(), whole)?);
        }
        function(&arguments).map_err(|fault| match fault {
            Fault::Unfit => mistake(format!("It calls {name} with arguments that do not fit, in `{whole}`.")),
            Fault::Lacking(what) => limit(format!("In `{whole}`, Keelson cannot call {name} with {what}. {ADVICE}")),
        })
    }

    fn collect(&self, it: &ForExpr, whole: &Expression) -> Result {
        let (mut items, mut groups) = (Vec::new(), BTreeMap::<String, Vec<Value>>::new());
        for scope in self.rounds(it.key_var.as_ref(), &it.value_var, &it.collection_expr)? {
            if it.cond_expr.as_ref().map_or(Ok(true), |condition| scope.holds(condition))? {
                let list = match &it.key_expr {
                    Some(key) => groups.entry(scope.text(key)?).or_default(),
                    None => &mut items,
                };
                list.push(scope.value(&it.value_expr)?);
            }
        }
        let member = |(key, mut group): (String, Vec<Value>)| match it.grouping {
            true => Ok((key, Value::List(group))),
            false => Ok((key, some(group.pop().filter(|_| group.is_empty()))?)),
        };
        match it.key_expr {
            Some(_) => fitted(groups.into_iter().map(member).collect::<Outcome<_>>().map(Value::Map), whole),
            None => Ok(Value::List(items)),
        }
    }

    pub fn render(&self, template: &Template) -> Result<String> {
        let mut out = String::new();
        self.write(template, [Strip::None; 2], &mut out).map(|()| out)
    }

    /// `opening` and `closing` are the marks of the directives around it.
    fn write(&self, template: &Template, [opening, closing]: [Strip; 2], out: &mut String) -> Result<()> {
        let elements = template.elements();
        for (index, element) in elements.iter().enumerate() {
            if out.len() > MOST_BYTES {
                return Err(limit(format!("Its result is larger than the limit of {} MiB.", MOST_BYTES >> 20)));
            }
            match element {
                Element::Literal(text) => {
                    let after = index.checked_sub(1).map_or(opening.strip_end(), |at| strip(&elements[at]).1);
                    let before = elements.get(index + 1).map_or(closing.strip_start(), |next| strip(next).0);
                    out.push_str(stripped(text, after, before));
                }
                Element::Interpolation(it) => out.push_str(&self.text(&it.expr)?),
                Element::Directive(directive) => self.write_directive(directive, out)?,
            }
        }
        Ok(())
    }

    fn write_directive(&self, directive: &Directive, out: &mut String) -> Result<()> {
        match directive {
            Directive::If(it) => match (self.holds(&it.cond_expr)?, &it.false_template) {
                (true, None) => self.write(&it.true_template, [it.if_strip, it.endif_strip], out),
                (true, Some(_)) => self.write(&it.true_template, [it.if_strip, it.else_strip], out),
                (false, Some(otherwise)) => self.write(otherwise, [it.else_strip, it.endif_strip], out),
                (false, None) => Ok(()),
            },
            Directive::For(it) => (self.rounds(it.key_var.as_ref(), &it.value_var, &it.collection_expr)?)
                .try_for_each(|scope| scope.write(&it.template, [it.for_strip, it.endfor_strip], out)),
        }
    }
}
