//! A slider through a sequence of pictures.

use super::draw::{Frame, Picture};
use super::page::spread;
use crate::views::number::grouped;
use maud::{Markup, PreEscaped, html};
use std::collections::{BTreeMap, HashSet};

/// The most frames of a slider.
const FRAMES: usize = 120;

/// What is shown at one place of a slider. Each picture has a title.
pub(super) struct Slide {
    pub(super) label: String,
    pub(super) pictures: Vec<(String, Picture)>,
}

pub(super) struct Slider<'a> {
    /// How many frames can be drawn, and how many there once were.
    pub(super) len: usize,
    pub(super) whole: usize,
    /// What the frames are, in the plural.
    pub(super) noun: &'a str,
    pub(super) bytes: usize,
}

impl Slider<'_> {
    /// Shows as many frames as fit, and says so if that is not all of them.
    pub(super) fn show(
        &self,
        is_key: impl Fn(usize) -> bool,
        draw: impl Fn(usize) -> Slide,
    ) -> Markup {
        if self.len < 2 {
            return html! {};
        }
        // A policy often stays the same from frame to frame, so each picture is stored once.
        let (mut pictures, mut frames) = (Vec::<String>::new(), BTreeMap::new());
        let size = |pictures: &[String]| pictures.iter().map(String::len).sum::<usize>();
        for at in by_interest(self.len, is_key).take(FRAMES) {
            if frames.len() > 2 && size(&pictures) > self.bytes {
                break;
            }
            let store = |(title, picture): (String, Picture)| {
                let frame = Frame { title: &title, caption: picture.remark.trim(), scale: None };
                let svg = picture.draw().finish(frame);
                pictures.iter().position(|known| *known == svg).unwrap_or_else(|| {
                    pictures.push(svg);
                    pictures.len() - 1
                })
            };
            let slide = draw(at);
            frames.insert(
                at,
                (slide.label, slide.pictures.into_iter().map(store).collect::<Vec<_>>()),
            );
        }
        // Three frames may overdraw the allowance, but not without limit.
        if size(&pictures) > 8 * self.bytes {
            return html! { p.aside { "The pictures of the slider are too large for the page." } };
        }
        let frames: Vec<_> = frames.into_values().collect();
        html! {
            div.slider data-frames=(serde_json::json!(frames)) {
                div.controls {
                    button type="button" { "Play" }
                    input type="range" min="0" max=(frames.len() - 1) value="0" aria-label="Frame"
                        autocomplete="off";
                    output { (frames[0].0) }
                }
                div.stage { @for &at in &frames[0].1 { (PreEscaped(&pictures[at])) } }
                @if frames.len() < self.whole {
                    p.aside {
                        "The slider has " (frames.len()) " of the " (grouped(self.whole)) " " (self.noun)
                        ": the first, the last, and others that lie ever further apart."
                    }
                }
                @for picture in &pictures { template { (PreEscaped(picture)) } }
            }
        }
    }
}

/// All of `0..len`: the ends, some key frames, then ever finer steps on a log scale.
fn by_interest(len: usize, is_key: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
    let keys: Vec<_> = (0..len).filter(|&at| is_key(at)).collect();
    let keys = spread(keys.len(), 12).map(move |at| keys[at]);
    let place = move |share: f64| (len as f64).powf(share).round() as usize - 1;
    let steps = (1..8).flat_map(move |halvings| {
        (1..1 << halvings).map(move |step| place(f64::from(step) / f64::from(1 << halvings)))
    });
    let mut seen = HashSet::new();
    [0, len - 1]
        .into_iter()
        .chain(keys)
        .chain(steps)
        .chain(0..len)
        .filter(move |&at| seen.insert(at))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_ends_and_the_improvements_come_first() {
        let order: Vec<_> = super::by_interest(10_000, |at| at == 40).collect();
        assert_eq!((&order[..6], order.len()), (&[0, 9999, 40, 99, 9, 999][..], 10_000));
    }
}
