//! Renders `templates/`.

fn main() -> Result<(), punchcut_build::Error> {
    punchcut_build::Templates::new("templates").types("kernels/types.rs").render()
}
