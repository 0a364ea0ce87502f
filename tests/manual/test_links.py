import unittest

from pages import PAGES, anchors, links


class Links(unittest.TestCase):
    def test_each_leads_to_a_file_and_its_heading(self) -> None:
        for page in PAGES:
            for link in links(page):
                with self.subTest(page=page.name, link=link):
                    path, _, anchor = link.partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_leads_to_every_page(self) -> None:
        readme, *others = PAGES
        self.assertTrue(others)
        self.assertEqual({f"docs/{page.name}" for page in others} - set(links(readme)), set())
