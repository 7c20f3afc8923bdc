"""The lessons. A module here that defines LESSON gets its page, API route and embeds by itself."""

import importlib
import pkgutil
from functools import cache

from app.lesson import AnyLesson


@cache
def all_lessons() -> dict[str, AnyLesson]:
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    lessons = [module.LESSON for module in modules if hasattr(module, "LESSON")]
    return {lesson.slug: lesson for lesson in sorted(lessons, key=lambda lesson: lesson.order)}
