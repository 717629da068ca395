//! A labelled graph as DOT, or laid out as SVG. Labels are plain text, and may have several lines.

use std::fmt::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use absint_budget::{Limits, Stop};
use absint_logic::Numbering;
use itertools::Itertools;
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::render::get_shape_size;
use layout::std_shapes::shapes::{self, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use crate::text::printable;

#[derive(Clone, Debug, Default)]
pub struct Drawing {
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub label: String,
    /// Whether it has a heavy outline, as a start does.
    pub is_bold: bool,
}

#[derive(Clone, Debug)]
pub struct Arrow {
    /// Indices of nodes.
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub is_dashed: bool,
}

/// The most nodes and arrows, together, that are laid out. The time grows steeply with them.
pub const MOST_LAID_OUT: usize = 500;

/// The most for which crossings are reduced, which is the slowest part.
const MOST_UNTANGLED: usize = 120;

impl Drawing {
    /// The graph in the language of Graphviz.
    pub fn dot(&self) -> String {
        let mut text = String::from("digraph {\n  node [shape=box, style=rounded];\n");
        for (index, Node { label, is_bold }) in self.nodes.iter().enumerate() {
            let outline = if *is_bold { ", penwidth=3" } else { "" };
            _ = writeln!(text, "  n{index} [label={}{outline}];", quoted(label));
        }
        for Arrow { from, to, label, is_dashed } in &self.arrows {
            let label = (!label.is_empty()).then(|| format!("label={}", quoted(label)));
            let style = is_dashed.then(|| "style=dashed".to_owned());
            let attributes: Vec<String> = label.into_iter().chain(style).collect();
            _ = match attributes.is_empty() {
                true => writeln!(text, "  n{from} -> n{to};"),
                false => writeln!(text, "  n{from} -> n{to} [{}];", attributes.join(", ")),
            };
        }
        text + "}\n"
    }

    /// The graph as a picture, unless it has more than [`MOST_LAID_OUT`] parts.
    pub fn svg(&self) -> Option<String> {
        let parts = self.nodes.len() + self.arrows.len();
        if parts > MOST_LAID_OUT {
            return None;
        }
        let mut graph = VisualGraph::new(Orientation::TopToBottom);
        // Or it checks the whole graph after each arrow.
        graph.dag.set_validate(false);
        let mut add = |node: &Node| {
            let shape = ShapeKind::new_box(&drawable(&node.label));
            let line_width = if node.is_bold { 3 } else { 1 };
            let look = StyleAttr { line_width, rounded: 8, ..StyleAttr::simple() };
            let mut size = get_shape_size(Orientation::LeftToRight, &shape, look.font_size, false);
            // The library moves bends by whole numbers, and panics if one lands on the next.
            size.y += 0.3;
            graph.add_node(Element::create(shape, look, Orientation::LeftToRight, size))
        };
        let handles: Vec<_> = self.nodes.iter().map(&mut add).collect();
        for arrow in self.arrows_to_lay_out() {
            let drawn = shapes::Arrow {
                line_style: if arrow.is_dashed { LineStyleKind::Dashed } else { LineStyleKind::Normal },
                look: StyleAttr { line_width: 1, ..StyleAttr::simple() },
                ..shapes::Arrow::simple(&drawable(&arrow.label))
            };
            graph.add_edge(drawn, handles[arrow.from], handles[arrow.to]);
        }
        let mut writer = SVGWriter::new();
        // The library refuses to lay out nothing.
        if !handles.is_empty() {
            graph.do_it(false, parts > MOST_UNTANGLED, false, &mut writer);
        }
        Some(writer.finalize() + "\n")
    }

    /// Parallel arrows become one, or their labels would overlap. Those nearest to a start come first,
    /// since the library points an arrow upward only if it closes a cycle with earlier ones.
    fn arrows_to_lay_out(&self) -> impl Iterator<Item = Arrow> {
        let leaving = self.arrows.iter().into_group_map_by(|arrow| arrow.from);
        let mut order = Numbering::default();
        self.nodes.iter().positions(|node| node.is_bold).for_each(|start| _ = order.number(start));
        let mut visited = 0;
        while let Some(node) = order.values.get(visited) {
            leaving.get(node).into_iter().flatten().for_each(|arrow| _ = order.number(arrow.to));
            visited += 1;
        }
        let parallel = self
            .arrows
            .iter()
            .into_group_map_by(|arrow| (order.number(arrow.from), arrow.to, arrow.is_dashed));
        parallel.into_iter().sorted_by_key(|group| group.0).map(|(_, group)| {
            let labels = group.iter().map(|arrow| arrow.label.as_str()).unique().collect_vec();
            let label = match labels[..] {
                [only] => only.to_owned(),
                _ => labels
                    .iter()
                    .map(|label| if label.is_empty() { "skip" } else { label })
                    .join("\n— or —\n"),
            };
            Arrow { label, ..*group[0] }
        })
    }

    /// [`Drawing::svg`], unless the `limits` are reached first. The layout cannot be stopped, so its
    /// thread is then left to finish by itself. If the library panics, there is no picture.
    pub fn svg_within(self, limits: &Limits) -> Result<Option<String>, Stop> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(self.svg()));
        loop {
            match receiver.recv_timeout(Duration::from_millis(100)) {
                Err(RecvTimeoutError::Timeout) => limits.reached().map_or(Ok(()), Err)?,
                ended => return Ok(ended.ok().flatten()),
            }
        }
    }
}

/// XML cannot hold a control character, however it is escaped, nor the last two of the basic plane.
fn drawable(label: &str) -> String {
    label.split('\n').map(printable).join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Graphviz reads backslashes as escapes, and `&name;` as an entity.
fn quoted(label: &str) -> String {
    let label = drawable(label);
    let label = if label.contains(';') { label.replace('&', "&amp;") } else { label };
    format!("\"{}\"", label.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn awkward() -> Drawing {
        let node = |label: &str, is_bold| Node { label: label.to_owned(), is_bold };
        let arrow = |from, to, label: &str, is_dashed| Arrow { from, to, label: label.to_owned(), is_dashed };
        Drawing {
            nodes: vec![node("a \"b\"\n\\N", true), node("<i>&lt;", false)],
            arrows: vec![arrow(0, 1, "<u>", true), arrow(1, 1, "<s>", false), arrow(1, 0, "", false)],
        }
    }

    #[test]
    fn labels_stay_text_in_dot() {
        let dot = awkward().dot();
        assert!(dot.contains(r#"n0 [label="a \"b\"\n\\N", penwidth=3];"#), "{dot}");
        assert!(dot.contains(r#"n1 [label="<i>&amp;lt;"];"#), "{dot}");
        assert!(dot.contains(r#"n0 -> n1 [label="<u>", style=dashed];"#) && dot.contains("n1 -> n0;"));
    }

    #[test]
    fn labels_stay_text_in_svg() {
        let svg = awkward().svg().unwrap();
        for tag in ["i", "u", "s"] {
            assert!(svg.contains(&format!("&lt;{tag}&gt;")) && !svg.contains(&format!("<{tag}>")), "{svg}");
        }
    }

    #[test]
    fn control_characters_are_spelled_out() {
        let mut drawing = awkward();
        (drawing.nodes[0].label, drawing.arrows[0].label) = ("a\0".to_owned(), "b\x1b\u{ffff}".to_owned());
        for text in [drawing.dot(), drawing.svg().unwrap()] {
            assert!(text.contains("u{1b}") && !text.contains(['\0', '\x1b', '\u{ffff}']), "{text}");
        }
    }

    #[test]
    fn arrows_are_laid_out_from_the_start_and_parallel_ones_together() {
        let mut drawing = awkward();
        drawing.arrows.reverse();
        drawing.arrows.push(Arrow { from: 1, to: 1, label: String::new(), is_dashed: false });
        let labels = drawing.arrows_to_lay_out().map(|arrow| arrow.label).collect_vec();
        assert_eq!(labels, ["<u>", "", "<s>\n— or —\nskip"]);
    }

    #[test]
    fn nothing_is_drawn_and_too_much_is_refused() {
        assert!(Drawing::default().svg().unwrap().contains("</svg>"));
        let nodes = vec![awkward().nodes[0].clone(); MOST_LAID_OUT + 1];
        assert!(Drawing { nodes, arrows: Vec::new() }.svg().is_none());
    }
}
