//! A figure as PNG or PDF, set in the fonts of this computer.

use super::Figure;
use crate::Error;
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::fontdb::{Database, FaceInfo, Stretch, Style};
use resvg::usvg::{FontResolver, Group, Node, Options, Tree};
use std::sync::{Arc, LazyLock};

/// An SVG has this many pixels to the inch, and a PDF this many points.
const PIXELS_PER_INCH: f32 = 96.0;
const POINTS_PER_INCH: f32 = 72.0;

/// The most pixels of a PNG, which take 400 MB.
const MOST_PIXELS: f32 = 1e8;

/// The families to try first, for Latin text and then for Chinese.
const PREFERRED: [&str; 9] = [
    "Helvetica",
    "Arial",
    "Liberation Sans",
    "DejaVu Sans",
    "Noto Sans",
    "Noto Sans CJK SC",
    "Source Han Sans SC",
    "PingFang SC",
    "Microsoft YaHei",
];

/// The upright fonts of this computer, in the order in which a character is looked for.
static FONTS: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut installed = Database::new();
    installed.load_system_fonts();
    let plain = |face: &&FaceInfo| face.style == Style::Normal && face.stretch == Stretch::Normal;
    let mut faces: Vec<_> = installed.faces().filter(plain).cloned().collect();
    faces.sort_by_cached_key(|face| {
        let place =
            PREFERRED.iter().position(|name| face.families.iter().any(|own| own.0 == *name));
        (place.unwrap_or(usize::MAX), face.post_script_name.clone())
    });
    let mut fonts = Database::new();
    if let Some((family, _)) = faces.first().and_then(|face| face.families.first()) {
        fonts.set_sans_serif_family(family);
    }
    for face in faces {
        fonts.push_face_info(face);
    }
    fonts.into()
});

impl Figure {
    /// The figure as a PNG file with so many pixels to the inch. It fails if no installed font has one
    /// of its characters.
    pub fn png(&self, dpi: u32) -> Result<Vec<u8>, Error> {
        let (tree, scale) = (self.typeset()?, dpi as f32 / PIXELS_PER_INCH);
        let [width, height] =
            [tree.size().width(), tree.size().height()].map(|side| (side * scale).round());
        let fits = width * height <= MOST_PIXELS;
        let Some(mut pixels) = fits.then(|| Pixmap::new(width as u32, height as u32)).flatten()
        else {
            let limit = "a PNG must have from 1 to 100 million; change `dpi`";
            return Err(Error::input(format_args!(
                "it would have {width} × {height} pixels, but {limit}"
            )));
        };
        pixels.fill(Color::WHITE);
        resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixels.as_mut());

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, pixels.width(), pixels.height());
        let per_metre = (f64::from(dpi) / 0.0254).round() as u32;
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_pixel_dims(Some(png::PixelDimensions {
            xppu: per_metre,
            yppu: per_metre,
            unit: png::Unit::Meter,
        }));
        // Some publishers refuse an alpha channel.
        let opaque: Vec<_> =
            pixels.pixels().iter().flat_map(|it| [it.red(), it.green(), it.blue()]).collect();
        let mut writer = encoder.write_header().map_err(Error::input)?;
        writer.write_image_data(&opaque).and_then(|()| writer.finish()).map_err(Error::input)?;
        Ok(file)
    }

    /// The figure as a PDF file of one page, with its fonts embedded. It fails if no installed font has
    /// one of its characters.
    pub fn pdf(&self) -> Result<Vec<u8>, Error> {
        let tree = self.typeset()?;
        let [width, height] = [tree.size().width(), tree.size().height()]
            .map(|side| side * POINTS_PER_INCH / PIXELS_PER_INCH);
        let size = krilla::geom::Size::from_wh(width, height)
            .ok_or_else(|| Error::input("it has no area"))?;
        let mut document = krilla::Document::new();
        let mut page = document.start_page_with(PageSettings::new(size));
        page.surface().draw_svg(&tree, size, SvgSettings::default());
        page.finish();
        document.finish().map_err(|error| Error::Failed(format!("cannot make the PDF: {error:?}")))
    }

    fn typeset(&self) -> Result<Tree, Error> {
        let no_font = |what: &str| {
            Error::Failed(format!(
                "no font on this computer has {what}; install one, such as Noto Sans (for Chinese, Noto \
                 Sans CJK), or save the figure as SVG"
            ))
        };
        if FONTS.is_empty() {
            return Err(no_font("any letters"));
        }
        let options =
            Options { fontdb: FONTS.clone(), font_resolver: resolver(), ..Options::default() };
        let tree = Tree::from_str(&self.svg, &options).map_err(Error::input)?;
        missing(tree.root()).map_or(Ok(tree), |text| Err(no_font(&format!("`{text}`"))))
    }
}

/// Takes a missing character from a font of the same weight, where there is one.
fn resolver() -> FontResolver<'static> {
    let first = FontResolver::default_fallback_selector();
    FontResolver {
        select_fallback: Box::new(move |character, tried, fonts| {
            let weight = fonts.face(tried[0])?.weight;
            let others = fonts.faces().filter(|face| face.weight != weight).map(|face| face.id);
            let unsuited: Vec<_> = tried.iter().copied().chain(others).collect();
            first(character, &unsuited, fonts).or_else(|| first(character, tried, fonts))
        }),
        ..FontResolver::default()
    }
}

/// The first character that would be drawn as an empty box.
fn missing(group: &Group) -> Option<String> {
    group.children().iter().find_map(|node| match node {
        Node::Group(inner) => missing(inner),
        Node::Text(text) => {
            let mut glyphs = text.layouted().iter().flat_map(|span| &span.positioned_glyphs);
            glyphs.find(|glyph| glyph.id.0 == 0).map(|glyph| glyph.text.clone())
        }
        _ => None,
    })
}
