//! The grid maps of the Moving AI Lab's benchmarks.

use crate::Fault;

/// The width, and whether each cell is open.
pub(super) fn parse(text: &str) -> Result<(usize, Vec<bool>), Fault> {
    let mut lines = text.lines().map(str::trim).zip(1..).filter(|line| !line.0.is_empty());
    let mut width = None;
    let mut height = None;
    let mut last = loop {
        let Some((line, number)) = lines.next() else {
            return Err(Fault::new(
                "",
                "the file is cut short, or no grid map: there is no `map` line",
            ));
        };
        let size = |text: &str| {
            text.parse::<usize>()
                .map(Some)
                .map_err(|_| Fault::at_line(number, format!("{text:?} is not a number of cells")))
        };
        match line.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
            ["map"] => break number,
            ["type", ..] => {}
            ["width", value] => width = size(value)?,
            ["height", value] => height = size(value)?,
            _ => return Err(Fault::at_line(number, "expected `type`, `height`, `width` or `map`")),
        }
    };
    let (width, height) = width
        .zip(height)
        .ok_or_else(|| Fault::at_line(last, "the height and the width must come before `map`"))?;

    let mut open = Vec::new();
    for row in 0..height {
        let (line, number) = lines.next().ok_or_else(|| {
            Fault::at_line(last, format!("the map is cut short: it has {row} of {height} rows"))
        })?;
        if line.chars().count() != width {
            let cut = if line.len() < width { ", so the map is cut short" } else { "" };
            return Err(Fault::at_line(
                number,
                format!(
                    "the row has {} cells where the width is {width}{cut}",
                    line.chars().count()
                ),
            ));
        }
        for (column, cell) in line.chars().enumerate() {
            open.push(match cell {
                '.' | 'G' | 'S' => true,
                '@' | 'O' | 'T' | 'W' => false,
                _ => {
                    let column = column + 1;
                    let advice = "open cells are . G S, and blocked ones @ O T W";
                    return Err(Fault::at_line(
                        number,
                        format!("column {column} has {cell:?}; {advice}"),
                    ));
                }
            });
        }
        last = number;
    }
    if let Some((_, number)) = lines.next() {
        return Err(Fault::at_line(
            number,
            format!("there are more than the {height} rows of the height"),
        ));
    }
    Ok((width, open))
}
