//! Kubernetes quantities such as `500m` and `1Gi`, compared by amount.

/// An amount in billionths, which is as fine as Kubernetes counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(i128);

impl Quantity {
    pub fn parse(text: &str) -> Option<Quantity> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let number_end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let (twos, tens) = scale(suffix)?;

        let shift = tens.checked_add(9)?.checked_sub(i32::try_from(fraction.len()).ok()?)?;
        let scaled = digits.checked_mul(1 << twos)?;
        let power = 10u128.checked_pow(shift.unsigned_abs())?;
        let amount =
            i128::try_from(if shift < 0 { scaled.div_ceil(power) } else { scaled.checked_mul(power)? }).ok()?;
        Some(Quantity(if text.starts_with('-') { -amount } else { amount }))
    }
}

/// The powers of two and of ten that a suffix stands for.
fn scale(suffix: &str) -> Option<(u32, i32)> {
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].into_iter().zip(1..).find(|(name, _)| *name == suffix);
    let decimal =
        ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].into_iter().zip(-3..).find(|(name, _)| *name == suffix);
    match (binary, decimal) {
        (Some((_, step)), _) => Some((10 * step, 0)),
        (_, Some((_, step))) => Some((0, 3 * step)),
        _ => Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)),
    }
}

/// Whether both are quantities, of the same amount.
pub fn equal(a: &str, b: &str) -> bool {
    Quantity::parse(a).is_some_and(|a| Some(a) == Quantity::parse(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_amount_are_equal() {
        for (a, b) in [
            ("0.5", "500m"),
            (".5", "+500000u"),
            ("2000m", "2."),
            ("0.5Gi", "512Mi"),
            ("1e3", "1k"),
            ("1E-3", "1m"),
            ("1Ei", "1152921504606846976"),
            ("0.1n", "1n"),
            ("-0", "0Ki"),
        ] {
            assert!(equal(a, b), "{a} and {b}");
        }
    }

    #[test]
    fn amounts_are_ordered() {
        let amounts = ["-1", "999m", "1", "1k", "1Ki", "1G", "1Gi", "1E"].map(|text| Quantity::parse(text).unwrap());
        assert!(amounts.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn other_text_is_no_quantity() {
        for text in ["", ".", "Gi", "1GB", "1K", "1 Gi", "1.2.3", "1e", "--1", "1e2147483647", "1e-2147483648", "½"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }
}
