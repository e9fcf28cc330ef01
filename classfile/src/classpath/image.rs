//! The classes in a JDK's `lib/modules`.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{ClassPathError, Result, class_at};
use crate::{Name, reader::MAGIC};

#[derive(Debug)]
pub(super) struct Image {
    path: PathBuf,
    image: ristretto_jimage::Image,
    /// The module of each class.
    modules: FxHashMap<String, Name>,
}

impl Image {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| ClassPathError::new(path.display(), error);
        let image = ristretto_jimage::Image::from_file(path).map_err(failed)?;
        let mut modules = FxHashMap::default();
        for resource in &image {
            let resource = resource.map_err(failed)?;
            if let Some(class) = class_at(&resource.name()) {
                modules.insert(class.to_owned(), resource.module().into());
            }
        }
        Ok(Self { path: path.to_owned(), image, modules })
    }

    pub fn has_module(&self, module: &str) -> bool {
        self.classes(Some(module)).next().is_some()
    }

    pub fn classes(&self, only: Option<&str>) -> impl Iterator<Item = &str> {
        let wanted = self.modules.iter().filter(move |(_, module)| only.is_none_or(|only| *only == ***module));
        wanted.map(|(class, _)| class.as_str())
    }

    pub fn find(&self, class: &str, only: Option<&str>) -> Result<Option<Vec<u8>>> {
        let Some(module) = self.modules.get(class).filter(|module| only.is_none_or(|only| *only == ***module)) else {
            return Ok(None);
        };
        let resource = (self.image.get_resource(&format!("/{module}/{class}.class")))
            .map_err(|error| ClassPathError::new(self.path.display(), error))?;
        if !resource.data().starts_with(&MAGIC) {
            return Err(ClassPathError::new(self.path.display(), "compressed images are not supported"));
        }
        Ok(Some(resource.data().to_vec()))
    }
}
